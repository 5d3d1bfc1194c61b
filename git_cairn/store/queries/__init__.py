"""Typed questions about the records in the index. Other packages ask these, and hold no SQL on them."""

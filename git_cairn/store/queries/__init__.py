"""Typed questions about the index's records. Other packages ask these, and hold no such SQL."""

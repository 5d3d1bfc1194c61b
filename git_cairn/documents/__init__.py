"""Reading documents into sections, and indexing tracked ones where they are."""

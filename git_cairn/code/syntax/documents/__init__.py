"""Files that are data or prose: the keys or headings of each, and what each of those means."""

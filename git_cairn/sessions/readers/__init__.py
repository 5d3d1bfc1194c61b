"""One reader for each form in which an agent keeps its history. None writes to what it reads."""

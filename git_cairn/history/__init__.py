"""The repository's own commits as memory: an index of them, search, precedent and dead ends."""

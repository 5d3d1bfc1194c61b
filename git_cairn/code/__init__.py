"""The code that memories are about: its symbols, the anchors into it, and their drift."""

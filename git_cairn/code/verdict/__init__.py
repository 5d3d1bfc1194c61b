"""Verdicts: whether what a memory states is still true of its code. Pure: no git and no disk."""

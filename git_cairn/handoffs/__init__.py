"""Unfinished work, written down so that the next conversation can continue it."""

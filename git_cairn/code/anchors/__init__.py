"""Anchors, which tie a memory to code: how one is typed, taken from a file and stored."""

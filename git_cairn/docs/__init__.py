"""Docs: tracked files, mirrored folders, pasted text and web pages."""

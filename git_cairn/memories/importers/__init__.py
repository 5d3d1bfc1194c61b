"""Bringing memories in from files and from other tools. Each source is one reader."""

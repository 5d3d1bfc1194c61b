"""Tidying memories: merging duplicates, and retiring what is finished."""

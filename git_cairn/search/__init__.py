"""Finding entries by their words and meaning. Owns the `search_*` tables and the usearch file."""

"""Finding the lines of docs and instruction files that name code which is gone."""

"""Named jobs that run once for each day."""

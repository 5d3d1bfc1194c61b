"""Setting a clone up, taking that back, and checking it."""

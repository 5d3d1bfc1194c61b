"""Ledgers: the refs that hold records, and the places that hold ledgers."""

"""Drift: what has become of anchored code since, and which commit did it."""

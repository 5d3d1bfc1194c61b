"""Wiring cairn into agents and editors, and taking it out again."""

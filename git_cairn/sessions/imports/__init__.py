"""Importing conversations: finding what is new, reading it, and storing it as sessions."""

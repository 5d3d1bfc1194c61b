"""The pages. They only read: their buttons and forms go through /api."""

"""The routes under /api. Each parses a request, calls one function and returns its JSON."""

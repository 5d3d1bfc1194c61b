"""The routes under /api. Each parses a request, calls one capability and gives its public JSON."""

"""Project memory kept in git. This is no public API: use the command line, MCP or HTTP."""

__version__ = "0.1.0"

"""Project memory kept in git. These modules are not a public API: use the command line, MCP or HTTP."""

__version__ = "0.1.0"

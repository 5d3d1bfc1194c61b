"""The HTTP door: JSON under /api, pages for people, and MCP."""

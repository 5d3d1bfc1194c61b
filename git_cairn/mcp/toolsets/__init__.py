"""Optional tools: each module here is a set that `mcp --tools` can name, and lists them as `TOOLS`."""

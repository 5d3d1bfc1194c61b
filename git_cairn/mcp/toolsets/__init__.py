"""Optional tools. Each module is a set that `mcp --tools` can name, and lists them as `TOOLS`."""

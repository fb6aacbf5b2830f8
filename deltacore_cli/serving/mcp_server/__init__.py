"""The MCP server: its tools, their answers, and how their calls fail."""

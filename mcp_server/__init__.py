"""The MCP server: fastmcp tools and resources over the Python API."""

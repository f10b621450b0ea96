"""The HTTP service, the inspector's page and the MCP server. They need the `server` extra."""

from triaxis_server.access import Grant
from triaxis_server.app import create_app

__all__ = ["Grant", "create_app"]

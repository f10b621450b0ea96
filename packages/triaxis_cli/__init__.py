"""The `triaxis` command."""

from triaxis_cli.app import main

__all__ = ["main"]

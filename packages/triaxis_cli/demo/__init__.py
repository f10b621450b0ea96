"""A scripted conversation, played against a real store."""

from triaxis_cli.demo.player import play

__all__ = ["play"]

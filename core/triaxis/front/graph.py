"""The memory graph."""

from triaxis.front.base import Front


class Graph(Front):
    """The memory graph."""

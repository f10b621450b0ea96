"""Choosing the domains that a query activates."""

from triaxis.domains.route import Route
from triaxis.recall.channels.base import Search


def route(search: Search) -> Route:
    """Route a query."""
    return Route()

"""The graph channel: memories tied to the query through entities."""

from sqlalchemy import Connection

from triaxis.ledger.owners import Head
from triaxis.recall.channels.base import Finding, Search
from triaxis.recall.query import Query
from triaxis.services import Services


def search_graph(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Spread from the query's entities."""
    return None


def graph_candidates(
    services: Services, connection: Connection, head: Head, query: Query, found: list[int]
) -> list[int]:
    """Return the memories that an excerpt needs for this channel, given those that the others chose."""
    return []

"""Working memory: what a session has just been about."""

from triaxis.ledger.owners import Head
from triaxis.recall.query import Query
from triaxis.recall.request import Request
from triaxis.services import Services


def with_focus(query: Query, services: Services, head: Head, request: Request) -> Query:
    """Complete a query from its session's last turns."""
    return query

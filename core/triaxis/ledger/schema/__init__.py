"""The ledger's tables, one module per concern. A change here needs a migration."""

from triaxis.ledger.schema import (
    audit,
    checkpoints,
    domains,
    erasure,
    facts,
    graph,
    items,
    memories,
    predictions,
    strength,
    work,
)
from triaxis.ledger.schema.base import metadata

__all__ = [
    "audit",
    "checkpoints",
    "domains",
    "erasure",
    "facts",
    "graph",
    "items",
    "memories",
    "metadata",
    "predictions",
    "strength",
    "work",
]

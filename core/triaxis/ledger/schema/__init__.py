"""The ledger's tables, one module per concern. A change here needs a migration."""

from triaxis.ledger.schema import checkpoints, items, memories, work
from triaxis.ledger.schema.base import metadata

__all__ = ["checkpoints", "items", "memories", "metadata", "work"]

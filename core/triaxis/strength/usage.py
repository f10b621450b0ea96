"""The log of recalls, written off the hot path."""

from triaxis.ledger.owners import Head
from triaxis.recall.request import Request
from triaxis.recall.result import Recall
from triaxis.services import Part


class UsageLog(Part):
    """Buffers what was served."""

    def served(self, head: Head, request: Request, found: Recall) -> None:
        """Note a recall."""

"""The log of served predictions, written off the hot path."""

from triaxis.ledger.owners import Head
from triaxis.model.predictions import Prediction
from triaxis.recall.request import Request
from triaxis.services import Part


class ServedPredictions(Part):
    """Buffers what was predicted."""

    def served(self, head: Head, request: Request, predictions: list[Prediction]) -> None:
        """Note that predictions were served."""

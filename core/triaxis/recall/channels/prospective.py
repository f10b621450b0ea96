"""The prospective channel: predictions whose situation the query describes."""

from triaxis.model.predictions import Prediction
from triaxis.recall.channels.base import Search


def search_predictions(search: Search) -> list[Prediction]:
    """Return the confident predictions that bear on a query."""
    return []

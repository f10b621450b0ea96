"""The vector channel: memories that mean something like the query."""

import numpy as np

from triaxis.arrays import top
from triaxis.recall.channels.base import Finding, Search, Signals
from triaxis.recall.shortlist import Shortlist

_RELATED = 0.25
_BARELY = 1e-4
_LEAST_TRUST = 0.5


def search_vectors(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Scan the working set's vectors exactly."""
    memories = search.memories
    if search.embedded is None or not memories.vectors.shape[1]:
        return None
    vector, reading = search.embedded
    # On this scale unrelated texts score 0 and equal ones 1, whatever the embedder.
    closeness = (memories.vectors[: len(memories)] @ vector - reading.floor) / (1 - reading.floor)
    scores = search.only_visible(np.maximum(closeness, _BARELY) * memories["embedded"])
    nominees = top(scores, search.request.depth)

    def signals(shortlist: Shortlist) -> Signals:
        features = shortlist.in_conversation(scores)
        own = features["own"]
        features["share_of_best"] = own / max(own.max(), _RELATED)
        trusted = {name: values * reading.trust for name, values in features.items()}
        relevant = own >= _RELATED if reading.trust >= _LEAST_TRUST else None
        return Signals({**trusted, "untrusted": own * (1 - reading.trust)}, relevant)

    return Finding(scores, nominees, signals)

"""The optional last step: let a slower, better judge reorder the best hits."""

import numpy as np

from triaxis.errors import describe
from triaxis.recall.request import Reranker
from triaxis.recall.result import Recall
from triaxis.telemetry import RECORD_COUNT, span

# One standard deviation of the reranker's scores counts for this much of ours.
_WEIGHT = 2.5


def rerank(found: Recall, query: str, reranker: Reranker, limit: int) -> Recall:
    """Add the reranker's opinion to the hits' scores. If it fails, the order stands and the result says so."""
    if len(found.hits) < 2:
        return found
    try:
        with span("rerank", {RECORD_COUNT: len(found.hits)}):
            opinions = np.asarray_chkfinite(reranker(query, [hit.text for hit in found.hits]), float)
            shares = (_WEIGHT * (opinions - opinions.mean()) / (opinions.std() or 1)).tolist()
            hits = [
                hit.model_copy(update={"score": hit.score + share, "why": hit.why | {"reranker": share}})
                for hit, share in zip(found.hits, shares, strict=True)
            ]
    except Exception as error:
        degraded = found.degraded | {"reranker": describe(error)}
        return found.model_copy(update={"hits": found.hits[:limit], "degraded": degraded})
    return found.model_copy(update={"hits": sorted(hits, key=lambda hit: -hit.score)[:limit]})

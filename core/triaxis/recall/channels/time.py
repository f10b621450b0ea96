"""The time channel: memories from, or about, the dates that the query names."""

import numpy as np

from triaxis.arrays import Mask, top
from triaxis.model.times import DAY
from triaxis.recall.channels.base import Finding, Search, Signals
from triaxis.recall.shortlist import Shortlist

# People tell of an event in the days after it, and of a plan in the days before.
AFTERWARDS = 7 * DAY
BEFOREHAND = 3 * DAY
MOST_PERIODS = 8
# A memory about "last year" says little about one day of it.
_VAGUEST_EVENT = 32 * DAY
_SLIGHT_TIE = 0.4


def search_times(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Find memories by date, and nominate those that the other channels like best."""
    if not (periods := search.query.periods[:MOST_PERIODS]):
        return None
    memories = search.memories
    at, event_start, event_end = memories["at"], memories["event_start"], memories["event_end"]
    during, about, afterwards, beforehand = masks = np.zeros((4, len(memories)), bool)
    for start, end in periods:
        during |= (at >= start) & (at < end)
        about |= (
            (event_start < end) & (event_end > start) & (event_end - event_start <= max(end - start, _VAGUEST_EVENT))
        )
        afterwards |= (at >= end) & (at < end + AFTERWARDS)
        beforehand |= (at >= start - BEFOREHAND) & (at < start)
    dated: Mask = during | about
    scores = search.only_visible(np.maximum(dated, 0.7 * (afterwards | beforehand)))
    # A day tells more than a year does.
    precision = 1 / (1 + np.log1p(min(end - start for start, end in periods) / DAY) / 4)

    def signals(shortlist: Shortlist) -> Signals:
        names = ("during", "about", "afterwards", "beforehand")
        features = dict(zip(names, masks[:, shortlist.rows] * precision, strict=True))
        features["either"] = dated[shortlist.rows] * precision
        # "What did I do on Monday?" is tied to Monday by the date alone; "Will it rain today?" is not.
        tie = 1.0 if "recollection" in search.query.intents else _SLIGHT_TIE
        return Signals(features, tie * dated[shortlist.rows])

    liking = sum((finding.scores for finding in found.values()), start=np.float32(0.1))
    return Finding(scores, top(scores * liking, search.request.depth), signals)

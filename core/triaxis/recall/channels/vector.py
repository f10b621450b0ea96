"""The vector channel: memories that mean something like the query."""

import numpy as np

from triaxis.arrays import Floats, Ints, dots, top
from triaxis.domains.atlas import closeness
from triaxis.language.cues import Trait
from triaxis.model.axes import Role
from triaxis.recall.channels.base import Finding, QueryVector, Search, Signals
from triaxis.recall.shortlist import Shortlist
from triaxis.recall.working_set import NO_ROW, ROLE_CODES

_RELATED = 0.25
_BARELY = 1e-4
_CHANCE, _CHANCE_PER_LOG_SIZE = 0.2, 0.02
# A preference bears on a request for advice even when it is far from it in wording.
_CHANCE_FOR_PREFERENCES = 0.15
# Gathered rows are multiplied while they are still in the processor's cache, so each is read from memory once.
_GATHERED_BYTES = 192 * 1024


def search_vectors(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Scan the routed rows, or all of them, exactly."""
    memories, embedded, route = search.memories, search.embedded, search.route
    if embedded is None or not memories.vectors.shape[1]:
        return None
    vector, reading = embedded
    if route.rows is None:
        close = closeness(dots(memories.vectors[: len(memories)], vector), reading.floor)
        scores = search.only_visible(np.maximum(close, _BARELY) * memories["embedded"])
        nominees = top(scores, search.request.depth)
    else:
        scores = np.zeros(len(memories) + 1, np.float32)
        scores[route.rows] = scanned = _score_rows(search, embedded, route.rows)
        nominees = route.rows[top(scanned, search.request.depth)]

    def signals(shortlist: Shortlist) -> Signals:
        if route.rows is not None:
            # Other channels' nominees, and the turns around any nominee, may lie outside the active domains.
            around = shortlist.around
            missed = np.unique(around[(scores[around] == 0) & (around != NO_ROW)])
            scores[missed] = _score_rows(search, embedded, missed)
        features = shortlist.in_conversation(scores)
        own = features["own"]
        features["share_of_best"] = own / max(own.max(), _RELATED)
        trusted = {name: values * reading.trust for name, values in features.items()}
        tie = trusted["own"] / _chance(search, shortlist)
        return Signals({**trusted, "untrusted": own * (1 - reading.trust)}, tie)

    return Finding(scores, nominees, signals)


def _chance(search: Search, shortlist: Shortlist) -> Floats | float:
    """Return the closeness that the nearest of so many unrelated memories would have."""
    chance = _CHANCE + _CHANCE_PER_LOG_SIZE * search.log_size
    if "advice" not in search.query.intents:
        return chance
    is_preference = (shortlist["traits"] & Trait.PREFERENCE.value != 0) & (shortlist["role"] == ROLE_CODES[Role.USER])
    return np.where(is_preference, _CHANCE_FOR_PREFERENCES, chance)


def _score_rows(search: Search, embedded: QueryVector, rows: Ints) -> Floats:
    """Score some rows as the full scan would."""
    memories, vectors = search.memories, search.memories.vectors
    step = max(_GATHERED_BYTES // vectors[0].nbytes, 1)
    cosines = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), step):
        cosines[start : start + step] = vectors.take(rows[start : start + step], axis=0) @ embedded.vector
    counts = memories["embedded"][rows] & memories["ranked"][rows]
    if search.visible is not None:
        counts &= search.visible[rows]
    scores: Floats = np.maximum(closeness(cosines, embedded.reading.floor), _BARELY) * counts
    return scores

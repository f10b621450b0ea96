"""The keyword channel: BM25 over memories, and over the turns and sessions around them."""

import numpy as np

from triaxis.arrays import Floats, Ints, top
from triaxis.recall.channels.base import Finding, Search, Signals
from triaxis.recall.shortlist import Shortlist

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5
_RELATED_SHARE = 0.3


def rarity(memories: int, frequencies: Ints) -> Floats:
    """Return terms' inverse document frequencies."""
    return np.log1p((memories - frequencies + 0.5) / (frequencies + 0.5))


def saturate(counts: Ints, relative_lengths: Floats | float) -> Floats:
    """Return BM25's weight for a term's count in a text: 1 for one use in a text of average length."""
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_lengths)
    return counts * (_SATURATION + 1) / (counts + damping)


def search_keywords(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Score every memory that holds one of the query's terms."""
    memories, terms = search.memories, list(search.query.terms)
    which, rows, counts = memories.terms.lookup(terms)
    if search.visible is not None:
        shown = search.visible[rows]
        which, rows, counts = which[shown], rows[shown], counts[shown]
    if not len(rows):
        return None
    size, total_length, holders = memories.statistics(terms)
    frequencies = np.array(holders)
    weights = rarity(size, frequencies) * list(search.query.terms.values())
    shares = weights / weights.sum()
    bm25 = np.bincount(
        rows, shares[which] * saturate(counts, memories["length"][rows] * (size / total_length)), len(memories)
    )
    scores = search.only_visible(bm25 / bm25.max())

    def signals(shortlist: Shortlist) -> Signals:
        holds = _counts_by_group(shortlist.around, rows, which, len(terms), len(memories)) > 0
        own = holds[0]
        coverage = own @ shares
        telling = (shares * (frequencies > 0)) ** 2
        # A term that most candidates hold does not tell them apart, however rare it is elsewhere.
        distinctive = rarity(len(shortlist), own.sum(axis=0)) * (frequencies > 0)
        in_session = _counts_by_group(
            shortlist.sessions, memories["session"][rows], which, len(terms), len(memories.sessions)
        )
        session = saturate(in_session, 1.0) @ shares
        features = shortlist.in_conversation(scores) | {
            "root": np.sqrt(scores[shortlist.rows]),
            "density": own.sum(axis=1) / (shortlist["length"] + 3),
            "coverage": coverage,
            "rare_coverage": own @ telling / telling.sum(),
            "distinctive_coverage": own @ distinctive / distinctive.sum(),
            "near_coverage": holds[:3].any(axis=0) @ shares,
            "window_coverage": holds.any(axis=0) @ shares,
            "session": session / max(session.max(), 1e-9),
        }
        return Signals(features, coverage >= _RELATED_SHARE)

    return Finding(scores, top(scores, search.request.depth), signals)


def _counts_by_group(wanted: Ints, groups: Ints, which: Ints, terms: int, size: int) -> Ints:
    """Count each term's postings in each wanted group (a row or a session), without a table of all groups."""
    slot = np.zeros(size + 1, np.intp)
    slot[wanted.ravel()] = np.arange(1, wanted.size + 1)
    counts = np.bincount(slot[groups] * terms + which, minlength=(wanted.size + 1) * terms)
    return counts.reshape(-1, terms)[slot[wanted]]

"""The keyword channel: BM25 over memories, and over the turns and sessions around them."""

import numpy as np

from triaxis.arrays import Floats, Ints, Mask, top
from triaxis.language.terms import is_piece
from triaxis.recall.channels.base import Finding, Search, Signals
from triaxis.recall.shortlist import Shortlist

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5
# A firm tie is this share of the query, or less when there are no vectors to agree; or about two of the rarest terms.
_FIRM_SHARE, _FIRM_SHARE_ALONE = 0.7, 0.4
_FIRM_TERMS, _FIRM_TERMS_PER_LOG_SIZE = 1.3, 0.11
# A word of an unspaced script makes several terms, and a pair that no memory holds mostly straddles two words.
_PIECE, _UNKNOWN_PAIR = 0.55, 0.15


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
            "coverage": own @ shares,
            "rare_coverage": own @ telling / telling.sum(),
            "distinctive_coverage": own @ distinctive / distinctive.sum(),
            "near_coverage": holds[:3].any(axis=0) @ shares,
            "window_coverage": holds.any(axis=0) @ shares,
            "session": session / max(session.max(), 1e-9),
        }
        return Signals(features, _ties(search, own, weights / rarity(size, np.array(1)), frequencies))

    return Finding(scores, top(scores, search.request.depth), signals)


def _ties(search: Search, holds: Mask, rarities: Floats, frequencies: Ints) -> Floats:
    worth = np.minimum(rarities, 1) * [
        1.0 if not is_piece(term) else _UNKNOWN_PAIR if len(term) > 1 and not frequency else _PIECE
        for term, frequency in zip(search.query.terms, frequencies.tolist(), strict=True)
    ]
    trust = search.embedded.reading.trust if search.embedded else 0.0
    share = _FIRM_SHARE_ALONE + trust * (_FIRM_SHARE - _FIRM_SHARE_ALONE)
    ties: Floats = holds @ worth / min(share * worth.sum(), _FIRM_TERMS + _FIRM_TERMS_PER_LOG_SIZE * search.log_size)
    return ties


def _counts_by_group(wanted: Ints, groups: Ints, which: Ints, terms: int, size: int) -> Ints:
    """Count each term's postings in each wanted group (a row or a session), without a table of all groups."""
    slot = np.zeros(size + 1, np.intp)
    slot[wanted.ravel()] = np.arange(1, wanted.size + 1)
    counts = np.bincount(slot[groups] * terms + which, minlength=(wanted.size + 1) * terms)
    return counts.reshape(-1, terms)[slot[wanted]]

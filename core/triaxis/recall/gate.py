"""Telling memories that bear on a query from those that are only the nearest there is."""

from collections.abc import Iterable

import numpy as np

from triaxis.arrays import Floats, Mask
from triaxis.recall.shortlist import Shortlist

_SOME_TIE = 0.4
_ASKED_BEFORE = 0.75
# In log-odds: a hundredth as likely as the best.
_FAR_BEHIND = 5.0


def gate(shortlist: Shortlist, ties: Iterable[Floats], scores: Floats) -> Mask:
    """Mark the relevant candidates, given each channel's ties, of which 1 is enough alone.

    A firm tie is relevant. A slight one, or answering a question that is tied, counts only when some firm tie shows
    that the query has to do with these memories at all, and the ranker puts it not far behind.
    """
    strength = np.sqrt(sum((tie**2 for tie in ties), start=np.zeros(len(shortlist))))
    firm: Mask = strength >= 1
    if not firm.any():
        return firm
    asked = shortlist.of_turn_before(strength) * shortlist.follows_question
    slight = (strength >= _SOME_TIE) | (asked >= _ASKED_BEFORE)
    relevant: Mask = firm | (asked >= 1) | (slight & (scores >= scores[firm].max() - _FAR_BEHIND))
    return relevant

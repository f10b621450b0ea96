"""How likely each response is, given a habit's history.

A habit has a usual response and a rate at which it is followed, and at any event both may change. Filtering over
these gives confidences that firm up while a habit holds and move within a few events when it stops holding.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

import numpy as np

from triaxis.model.times import DAY

_RATES = np.array([0.35, 0.5, 0.65, 0.8, 0.9, 0.97])
_RATE_PRIOR = np.array([0.08, 0.14, 0.2, 0.24, 0.2, 0.14])
_CHANGE = 0.03
# The chance that a departure from the habit takes one particular form.
_COINCIDENCE = 0.12
_RIVALS = 3
_TRUST_IN_RULES = 0.9
_STEP = 0.2
_GRACE = 60 * DAY
_HALF_LIFE = 180 * DAY


class Sign(Enum):
    """What an event says about a response."""

    SEEN = auto()
    STATED = auto()
    MISSED = auto()
    """Something else happened, and it is not known what."""


def chances(history: Iterable[tuple[int, Sign]], responses: Sequence[int]) -> dict[int, float]:
    """Return the chance that each of some responses is the next one. The history may hold others too."""
    share = 1 / max(_RIVALS, len(responses) + 1)
    # The last row stands for every response that is not asked about.
    prior = np.outer([*[share] * len(responses), 1 - share * len(responses)], _RATE_PRIOR)
    belief = prior
    for response, sign in history:
        usual = np.array([*(response == other for other in responses), False])[:, None]
        chance = np.where(usual, _RATES, (1 - _RATES) * _COINCIDENCE)
        chance[-1] = _COINCIDENCE / 2 if response in responses else _COINCIDENCE
        if sign is Sign.STATED:
            belief = (1 - _TRUST_IN_RULES) * belief + _TRUST_IN_RULES * usual * _RATE_PRIOR
        else:
            belief = belief * (chance if sign is Sign.SEEN else 1 - chance)
        belief = (1 - _CHANGE) * belief / belief.sum() + _CHANGE * prior
    return dict(zip(responses, (belief[:-1] @ _RATES).tolist(), strict=True))


def track_record(expected: float, outcomes: Iterable[bool]) -> float:
    """Move a confidence towards each outcome in turn, for predictions that have no rival responses."""
    for happened in outcomes:
        expected += (happened - expected) * _STEP
    return expected


def faded(confidence: float, unconfirmed_for: int) -> float:
    """Lower the confidence in a habit that has not shown itself for some microseconds."""
    return float(confidence * 0.5 ** (max(0, unconfirmed_for - _GRACE) / _HALF_LIFE))

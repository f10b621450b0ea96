"""What strength does to a candidate's rank, and to its place in the context.

Age and use add nothing to a score, so being recalled never helps a memory against its rivals. They only decide
whether it has gone cold.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from triaxis.arrays import Floats, Mask
from triaxis.ledger.rows import MemoryRow, read_json
from triaxis.model.axes import Layer, Role
from triaxis.model.feedback import Outcome
from triaxis.model.times import DAY, to_micros
from triaxis.recall.evidence import Evidence
from triaxis.recall.working_set import ROLE_CODES
from triaxis.strength.kinds import GENERALISATION, PAINFUL_VALENCE, REFLECTION
from triaxis.strength.occasion import Occasion
from triaxis.strength.overlay import UsageOverlay
from triaxis.strength.retention import COLD, retention, salience
from triaxis.strength.weights import HEAVIEST, LIGHTEST

# In log-odds, like the scores that they are added to.
_PER_LOG_WEIGHT = 3.0
_COLD = -1.0
_PAINFUL, _OUT_OF_SIGHT = -1.0, -30.0
_WANTED, _UNWANTED = 2.0, -5.0
_JUDGED = {Outcome.IRRELEVANT: -2.0, Outcome.HARMFUL: -4.0}

_WITHHOLDING = ("cold", "painful", "harmful", "reflection", "generalisation")

_Derived = list[tuple[int, MemoryRow]]


def strength_shares(evidence: Evidence) -> dict[str, Floats]:
    """Return named adjustments to the shortlist's scores."""
    search, shortlist, enabled = evidence.search, evidence.shortlist, evidence.search.services.enabled
    occasion, usage = Occasion(evidence), search.overlay(UsageOverlay).of(shortlist.rows)
    places = np.flatnonzero(~shortlist["is_passage"])
    rows = [search.memories.memories[row] for row in shortlist.rows[places].tolist()]
    derived = list(zip(places.tolist(), rows, strict=True))

    shares: dict[str, Floats] = {}
    weights = _by_message(evidence, usage["log_weight"])
    if enabled("feedback") and weights.any():
        # Having helped with one query does not make a memory an answer to an unrelated one.
        shares["feedback"] = _PER_LOG_WEIGHT * np.where(evidence.relevant, weights, np.minimum(weights, 0))
    if enabled("decay") and not occasion.is_direct:
        shares["cold"] = _COLD * (_cold(evidence, usage, derived) & ~occasion.is_about)
    if enabled("tact") and (painful := shortlist["valence"] <= PAINFUL_VALENCE).any() and not occasion.invites_pain:
        shares["painful"] = _tact(evidence, painful & ~occasion.is_about)
    return shares | _reflections(evidence, occasion, weights, derived) | _generalisations(evidence, occasion, derived)


def withhold_from_context(evidence: Evidence, shares: dict[str, Floats]) -> None:
    """Mark as not relevant what must not be volunteered. It stays among the hits, where `why` gives the reason."""
    for name in _WITHHOLDING:
        if name in shares:
            evidence.relevant[shares[name] < 0] = False


def _by_message(evidence: Evidence, log_weights: Floats) -> Floats:
    """A hit stands for a message. Were a judged fact alone to step back, its own episode would take its place."""
    if not log_weights.any():
        return log_weights
    _, message = np.unique(evidence.shortlist["message"], return_inverse=True)
    pooled: Floats = np.clip(np.bincount(message, log_weights)[message], np.log(LIGHTEST), np.log(HEAVIEST))
    return pooled


def _tact(evidence: Evidence, unasked: Mask) -> Floats:
    """A hit shows the best part of its message, so a painful part must lose to any other that is relevant."""
    messages = evidence.shortlist["message"]
    has_other_part = np.isin(messages, messages[evidence.relevant & ~unasked])
    return np.where(unasked, np.where(has_other_part, _OUT_OF_SIGHT, _PAINFUL), 0.0)


def _cold(evidence: Evidence, usage: NDArray[Any], derived: _Derived) -> Mask:
    shortlist, days = evidence.shortlist, evidence.search.services.settings.stability_days
    stability = np.where(shortlist["role"] == ROLE_CODES[Role.DOCUMENT], days[Layer.SEMANTIC], days[Layer.EPISODIC])
    for place, row in derived:
        stability[place] = np.inf if row.pinned else days[Layer(row.layer)]
    stability *= salience(shortlist["importance"], shortlist["intensity"], shortlist["surprise"])
    stability *= np.exp(usage["log_weight"])
    # A reading of the past finds memories as fresh as they were then.
    request = evidence.search.request
    now = to_micros(request.now) if request.as_of is None else min(to_micros(request.now), request.as_of)
    age, idle = (now - shortlist["at"]) / DAY, (now - np.maximum(shortlist["at"], usage["last_used"])) / DAY
    return retention(stability, usage["uses"], age, idle) < COLD


def _reflections(evidence: Evidence, occasion: Occasion, weights: Floats, derived: _Derived) -> dict[str, Floats]:
    """On a query like its own a reflection comes forward, and the memories that it judged step back."""
    if not (reflections := [(place, row) for place, row in derived if row.kind == REFLECTION]):
        return {}
    search, size = evidence.search, len(evidence.shortlist)
    shares: dict[str, Floats] = {name: np.zeros(size) for name in ("reflection", *(each.value for each in _JUDGED))}
    for place, row in reflections:
        applies = (
            row.valid_to is None and search.services.enabled("reflection") and occasion.resembles(place, row.terms)
        )
        shares["reflection"][place] = _WANTED if applies else _UNWANTED
        if applies:
            said = read_json(row.details)
            rows = [search.memories.row_of[number] for number in said["judged"] if number in search.memories.row_of]
            # Later praise that restores a memory's weight clears its record.
            judged = np.isin(evidence.shortlist["message"], search.memories["message"][rows]) & (weights < 0)
            shares[said["outcome"]][judged] = _JUDGED[said["outcome"]]
    return shares


def _generalisations(evidence: Evidence, occasion: Occasion, derived: _Derived) -> dict[str, Floats]:
    """A generalisation answers "what do I usually…?", and would only crowd the episodes on other queries."""
    if not (places := [place for place, row in derived if row.kind == GENERALISATION]):
        return {}
    share = np.zeros(len(evidence.shortlist))
    share[places] = _WANTED * evidence.relevant[places] if occasion.asks_for_habits else _UNWANTED
    return {"generalisation": share}

"""What domains do to a candidate's rank."""

import numpy as np

from triaxis.arrays import Floats
from triaxis.domains.atlas import closeness, cohesion
from triaxis.domains.route import Focus
from triaxis.recall.evidence import Evidence

# Scores are log-odds. These are not fitted, since the public sets ask their questions outside any session.
_IN_FOCUS = 3.0
"""Enough to settle which sense of a word is meant, and less than a match is worth."""
_DORMANT = -0.3
"""Enough to break a tie, never to hide the one memory that answers."""
_ROUTED = 0.5
"""For the choice of the app's own router. The centroids tell the ranker nothing that the vectors do not."""
_ON_TOPIC = 0.5
# As shares of the best match. The focus helps only what the query could mean, so the subject can still change.
_IMPLAUSIBLE, _PLAUSIBLE = 0.4, 0.7


def domain_shares(evidence: Evidence) -> dict[str, Floats]:
    """Return what each candidate gains for being on topic, and loses for being in a dormant domain."""
    search = evidence.search
    focus, domains = search.route.focus, search.route.domains
    shares = {}
    if focus is not None and "vector" in evidence.features:
        shares["focus"] = _in_focus(evidence, focus)
    if domains and search.route.scores is not None and search.services.settings.router:
        shares["routed"] = _ROUTED * domains.of_main(evidence.shortlist.rows, search.route.scores)
    asks_about_the_past = search.query.periods or search.request.as_of is not None
    if domains and domains.dormant.any() and not asks_about_the_past and search.services.enabled("dormancy"):
        shares["dormant"] = _DORMANT * domains.of_main(evidence.shortlist.rows, domains.dormant)
    return shares


def _in_focus(evidence: Evidence, focus: Focus) -> Floats:
    search, rows = evidence.search, evidence.shortlist.rows
    assert search.embedded, "the vector channel ran"
    memories, floor = search.memories, search.embedded.reading.floor
    topical = closeness(memories.vectors[rows] @ focus.vector, floor) / np.sqrt(cohesion(focus.vector, floor))
    if domains := search.route.domains:
        topical = np.maximum(topical, domains.of_main(rows, domains.atlas.likeness(focus.vector)))
    # The passages that make the focus are in the prompt already.
    own = [memories.row_of.get(number, -1) for number in focus.numbers]
    topical[(rows[:, None] == own).any(axis=1)] = 0
    plausible = np.interp(evidence.features["vector"]["share_of_best"], (_IMPLAUSIBLE, _PLAUSIBLE), (0, 1))
    gained: Floats = _IN_FOCUS * np.clip(topical / _ON_TOPIC, 0, 1) * plausible
    return gained

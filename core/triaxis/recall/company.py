"""Evidence keeps company: what lies near the likeliest candidates, in time or in meaning, is likelier too."""

import numpy as np

from triaxis.arrays import Floats, Mask, dots
from triaxis.model.times import DAY
from triaxis.recall.channels.base import Search
from triaxis.recall.ranking import Features
from triaxis.recall.shortlist import Shortlist

_LEADERS = 12
# A rough first ranking, only to pick the leaders. It is not fitted, so that these features do not depend on the fit.
_FIRST_PASS = {
    ("vector", "share_of_best"): 3.5,
    ("keyword", "own"): 2.5,
    ("keyword", "window_coverage"): 1.5,
    ("time", "either"): 3.5,
    ("prior", "named_first"): 1.5,
    ("prior", "generated"): -1.5,
    ("prior", "only_question"): -1.5,
}


def company_features(search: Search, shortlist: Shortlist, features: Features) -> dict[str, Floats | Mask]:
    """Describe how close each candidate is to the leaders, other than itself."""
    first_pass = np.zeros(len(shortlist), np.float32)
    for (channel, name), weight in _FIRST_PASS.items():
        if name in features.get(channel, ()):
            first_pass += weight * features[channel][name]
    leaders = np.argsort(-first_pass, kind="stable")[:_LEADERS]
    belief = np.exp(first_pass[leaders] - first_pass[leaders[0]])
    belief /= belief.sum()
    messages = shortlist["message"]
    days = ((shortlist["at"] - shortlist["at"][leaders[0]]) / DAY).astype(np.float32)
    is_other = messages[leaders, None] != messages
    days_apart = np.abs(days[leaders, None] - days)
    found: dict[str, Floats | Mask] = {
        "session": belief @ (is_other & (shortlist.sessions[leaders, None] == shortlist.sessions)),
        "hours": belief @ (is_other / (1 + 12 * days_apart)),
        "days": belief @ (is_other / (1 + days_apart / 5)),
    }
    if search.embedded and "vector" in features:
        # What all candidates share says nothing about which is best.
        vectors = search.memories.vectors.take(shortlist.rows, axis=0)
        vectors -= np.einsum("ij->j", vectors) / len(vectors)
        lengths = np.sqrt(dots(vectors, vectors)) + 1e-3
        found["meaning"] = meaning = dots(vectors, belief / lengths[leaders] @ vectors[leaders]) / lengths
        meaning[leaders] -= belief
        found["stands_out"] = dots(vectors, search.embedded.vector) / lengths * search.embedded.reading.trust
    return found

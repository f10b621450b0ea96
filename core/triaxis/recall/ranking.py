"""Combining the channels' evidence into one score. Pure functions over arrays."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import orjson

from triaxis.arrays import Floats, Mask

Features = Mapping[str, Mapping[str, Floats | Mask]]
"""Each channel's features by name, with one value for each candidate."""

WEIGHTS_FILE = files("triaxis.recall") / "weights.json"
_RRF_OFFSET = 60


class Weights:
    """A weight for each feature, and what each of the query's intents adds to it."""

    def __init__(self, table: Mapping[str, Mapping[str, Mapping[str, float]]]) -> None:
        self.table = table
        """By intent, then channel, then feature. The intent "always" holds for every query."""
        self.under = lru_cache(maxsize=4096)(self._under)

    def _under(self, intents: frozenset[tuple[str, float]], channel: str, names: tuple[str, ...]) -> Floats:
        """Return the weights of a channel's features for a query with these intents and their strengths."""
        active = [(strength, self.table.get(intent, {}).get(channel, {})) for intent, strength in sorted(intents)]
        return np.array([sum(strength * row.get(name, 0.0) for strength, row in active) for name in names], np.float32)


@cache
def fitted_weights() -> Weights:
    """Return the weights that ship with Triaxis."""
    return Weights(orjson.loads(WEIGHTS_FILE.read_bytes()))


def weigh(features: Features, intents: Mapping[str, float], weights: Weights) -> dict[str, Floats]:
    """Return each channel's share of the candidates' scores under the linear ranker."""
    active = frozenset(intents.items())
    return {
        channel: weights.under(active, channel, tuple(columns)) @ np.array(list(columns.values()), np.float32)
        for channel, columns in features.items()
    }


def reciprocal_ranks(scores: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return each channel's share under reciprocal rank fusion, scaled so that first place is worth 10."""
    shares = {}
    for channel, values in scores.items():
        better = len(values) - np.searchsorted(np.sort(values), values, side="right")
        shares[channel] = np.where(values > 0, 10 * _RRF_OFFSET / (_RRF_OFFSET + better), 0.0)
    return shares

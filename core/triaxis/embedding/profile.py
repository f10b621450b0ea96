"""What a store records about its embedder: a fingerprint, and how well it reads each language."""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel

from triaxis.arrays import Floats
from triaxis.language.tables import tables
from triaxis.ledger.rows import new_id

# A quantised model's vectors differ a little between processors.
_SAME_MODEL_COSINE = 0.97
_DEGENERATE_FLOOR = 0.98
# Below this many standard deviations the probes tell nothing, and the embedder is taken at its word.
_CHANCE = 2.0


class Reading(BaseModel, frozen=True):
    """How an embedder reads one language."""

    floor: float
    """The cosine of unrelated texts, which is near 0 for some models and 0.75 for others."""
    trust: float
    """From 0 to 1: how well it tells related from unrelated here, beside its best language."""


class EmbedderProfile(BaseModel, frozen=True):
    """The embedder that made a store's vectors."""

    name: str
    generation: str
    """New with each re-index, so that indexes never mix two models' vectors."""
    fingerprint: list[float]
    readings: dict[str, Reading]

    def is_same_model(self, fingerprint: Floats) -> bool:
        """Compare by what the embedder does, since names can be missing or reused."""
        return len(fingerprint) == len(self.fingerprint) and float(fingerprint @ self.fingerprint) > _SAME_MODEL_COSINE

    def reading(self, language: str | None) -> Reading:
        """Return a language's reading. One without probes is taken to fare like the worst."""
        return self.readings.get(language or "") or min(self.readings.values(), key=lambda reading: reading.trust)


def fingerprint_text() -> str:
    """Return the text whose vector identifies an embedder."""
    return str(tables("probes")["en"]["pairs"][0][1])


def measure(name: str, embed: Callable[[list[str]], Floats]) -> EmbedderProfile:
    """Try an embedder on each language's questions and answers, in one call."""
    pairs = {language: table["pairs"] for language, table in tables("probes").items()}
    texts = [text for language in pairs.values() for pair in language for text in pair]
    vectors = dict(zip(texts, embed(texts), strict=True))
    trials = {
        language: _floor_and_separation(np.array([[vectors[text] for text in pair] for pair in probes]))
        for language, probes in pairs.items()
    }
    best = max(separation for _, separation in trials.values())
    readings = {
        # Two thirds of the best separation earns full trust, and under a third earns none.
        language: Reading(floor=floor, trust=np.clip(3 * separation / best - 1, 0, 1) if best > _CHANCE else 1)
        for language, (floor, separation) in trials.items()
    }
    fingerprint = vectors[fingerprint_text()].tolist()
    return EmbedderProfile(name=name, generation=new_id(), fingerprint=fingerprint, readings=readings)


def _floor_and_separation(pairs: Floats) -> tuple[float, float]:
    cosines = pairs[:, 0] @ pairs[:, 1].T
    unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
    floor = float(unrelated.mean())
    separation = float((cosines.diagonal().mean() - floor) / (unrelated.std() + 1e-6))
    return (floor if floor < _DEGENERATE_FLOOR else 0.0), separation

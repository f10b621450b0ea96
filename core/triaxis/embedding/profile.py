"""What a store records about its embedder: a fingerprint, and how well it reads each language."""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel

from triaxis.arrays import Floats
from triaxis.language.tables import tables

# A quantised model's vectors differ a little between processors.
_SAME_MODEL_COSINE = 0.97
_DEGENERATE_FLOOR = 0.98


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


def measure_readings(embed: Callable[[list[str]], Floats]) -> dict[str, Reading]:
    """Try an embedder on each language's questions and answers."""
    floors, separations = {}, {}
    for language, table in tables("probes").items():
        vectors = embed([text for pair in table["pairs"] for text in pair])
        cosines = vectors[::2] @ vectors[1::2].T
        unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
        floor = float(unrelated.mean())
        floors[language] = floor if floor < _DEGENERATE_FLOOR else 0.0
        separations[language] = float((cosines.diagonal().mean() - floor) / (unrelated.std() + 1e-6))
    best = max(separations.values())
    return {
        # Two thirds of the best separation earns full trust, and under a third earns none.
        language: Reading(floor=floors[language], trust=np.clip(3 * separation / best - 1, 0, 1) if best > 2 else 1)
        for language, separation in separations.items()
    }

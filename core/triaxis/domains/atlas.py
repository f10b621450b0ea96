"""The geometry of domains: how near a text is to each, and which of them a memory belongs to."""

from collections.abc import Sequence

import numpy as np

from triaxis.arrays import Floats, Ints, dots
from triaxis.ledger.domains import NOWHERE, PLACES, Placements

LEAST_AFFINITY = 0.2
"""A memory that is no nearer than this to any domain belongs nowhere, and every scan includes it."""

# A memory leaves its main domain only for one that is clearly nearer.
_LOYALTY = 0.06
_NEARLY_AS_NEAR = 0.8
_LEAST_COHESION = 0.01


def closeness(cosines: Floats, floor: float) -> Floats:
    """Put cosines on the scale where unrelated texts score 0 and equal ones 1, whatever the embedder."""
    return (cosines - floor) / (1 - floor)


def cohesion(centroids: Floats, floor: float) -> Floats:
    """Return the mean closeness of the texts that each centroid is the mean of."""
    return np.maximum(closeness(np.sum(centroids * centroids, axis=-1), floor), _LEAST_COHESION)


class Atlas:
    """Domains' centroids.

    A text's affinity to a domain is its cosine with the centroid once the part that all of an embedder's vectors
    share is taken out of both.
    """

    def __init__(self, numbers: Sequence[int], centroids: Sequence[Floats], floor: float) -> None:
        self.numbers: Ints = np.array(numbers, np.intp)
        self.floor = floor
        self.centroids: Floats = np.array(centroids, np.float32)
        self._lengths = np.sqrt(cohesion(self.centroids, floor))

    def __len__(self) -> int:
        return len(self.numbers)

    def affinities(self, vectors: Floats) -> Floats:
        """Return the affinity of one vector, or of each in a matrix, to each domain."""
        if not len(self):
            return np.zeros((*vectors.shape[:-1], 0), np.float32)
        return closeness(dots(vectors[..., None, :], self.centroids), self.floor) / self._lengths

    def likeness(self, centroids: Floats) -> Floats:
        """Return how alike other centroids are to each domain's, from 0 for unrelated to 1 for the same."""
        alike: Floats = self.affinities(centroids) / np.sqrt(cohesion(centroids, self.floor))[..., None]
        return alike

    def place(self, numbers: Ints, vectors: Floats, homes: Ints) -> Placements:
        """Give memories their nearest domain, and up to two more that are nearly as near.

        Args:
            numbers: The memories.
            vectors: Their vectors.
            homes: Their main domains so far.
        """
        known = np.append(self.numbers, [NOWHERE] * PLACES)
        affinities = np.pad(self.affinities(vectors), [(0, 0), (0, PLACES)])
        liking = affinities + _LOYALTY * ((known == homes[:, None]) & (known != NOWHERE))
        rows = np.arange(len(numbers))
        chosen, liked = np.zeros((len(numbers), PLACES), np.intp), np.zeros((len(numbers), PLACES))
        for place in range(PLACES):
            chosen[:, place] = best = liking.argmax(axis=1)
            liked[:, place], liking[rows, best] = liking[rows, best], -np.inf
        held = affinities[rows[:, None], chosen]
        belongs = (liked >= LEAST_AFFINITY) & (held >= _NEARLY_AS_NEAR * held[:, :1])
        return Placements(numbers, np.where(belongs, known[chosen], NOWHERE), np.where(belongs, held, 0.0))

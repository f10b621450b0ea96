"""Scored memories on their way to becoming hits."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from triaxis.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Candidates:
    """Rows of a working set, with one value for each in every array."""

    rows: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    relevant: Mask = field(default_factory=lambda: np.zeros(0, bool))
    names: tuple[str, ...] = ()
    shares: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """A line for each of the names. They add up to the scores."""

    @cached_property
    def scores(self) -> Floats:
        """Higher is better."""
        total: Floats = self.shares.sum(axis=0)
        return total

    @cached_property
    def places(self) -> dict[int, int]:
        """Where each row is."""
        return {row: place for place, row in enumerate(self.rows.tolist())}

    def only(self, kept: Mask) -> "Candidates":
        """Return some of the candidates."""
        return Candidates(self.rows[kept], self.relevant[kept], self.names, self.shares[:, kept])

    def with_share(self, name: str, share: Floats) -> "Candidates":
        """Return the candidates with one more share."""
        return Candidates(self.rows, self.relevant, (*self.names, name), np.vstack([self.shares, share]))

    def moved(self, name: str, scores: Mapping[int, float], relevant: Collection[int]) -> "Candidates":
        """Give some rows, which need not be candidates yet, new scores by way of one more share."""
        if not scores:
            return self
        new = np.array([row for row in scores if row not in self.places], np.intp)
        grown = Candidates(
            np.append(self.rows, new),
            np.append(self.relevant, np.zeros(len(new), bool)),
            self.names,
            np.hstack([self.shares, np.zeros((len(self.names), len(new)))]),
        )
        share = np.zeros(len(grown.rows))
        for row, score in scores.items():
            place = grown.places[row]
            share[place] = score - grown.scores[place]
            grown.relevant[place] |= row in relevant
        return grown.with_share(name, share)

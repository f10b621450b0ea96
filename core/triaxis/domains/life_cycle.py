"""Birth, split and merge, decided on a sample of a user's vectors.

Each change needs more than its reverse does to undo it, so domains do not flicker.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import count

import numpy as np

from triaxis.arrays import Floats, Ints, dots
from triaxis.domains.atlas import Atlas, closeness
from triaxis.ledger.domains import NOWHERE

_SMALLEST = 4
_LEAST_LARGE = 24
_HUGE = 3
"""A domain this many times the large size is split even if it has one mode."""
_SLOW_TO_SCAN = 400
"""So is a large one with this many members."""
_ROOM_TO_GROW = 0.8
_POOR_FIT = 0.35
_KINSHIP = 0.2
"""The mean closeness at which poorly fitting memories make a topic."""
# How alike two groups are, from 0 to 1.
_UNRELATED, _DISTINCT, _CLOSE, _ALIKE, _IDENTICAL = 0.4, 0.5, 0.65, 0.72, 0.97
# How much of the spread along the line between two groups is the gap between them. Halving one bell gives 0.64.
_ONE_MODE, _TWO_MODES = 0.76, 0.82
_TOGETHER = 0.25
_ANCHOR_WEIGHT = 3
_MOST_LINKED = 1500
_MOST_HALVED = 300
_MOST_ROUNDS = 12
_REFINEMENTS = 3


class LifeCycle:
    """Reshapes one user's domains. New ones get negative numbers, until they are stored."""

    def __init__(self, vectors: Floats, homes: Ints, *, total: int, floor: float) -> None:
        """Start from a sample's vectors and main domains, drawn from `total` memories."""
        self.centroids: dict[int, Floats] = {}
        self.anchors: dict[int, Floats] = {}
        """The declared domains' descriptions, which hold their centroids in place."""
        self.events: Counter[str] = Counter()
        self.homes = homes.copy()
        self._vectors = vectors
        self._floor = floor
        self._numbers = count(-1, -1)
        # Domains grow with the root of the store, which balances choosing among them against scanning them.
        large, sampled = max(_LEAST_LARGE, 3 * total**0.5), len(vectors) / max(total, 1)
        self._large = sampled * large
        self._huge = sampled * min(_HUGE * large, max(large, _SLOW_TO_SCAN))
        self._smallest = max(_SMALLEST, self._large / 8)

    def declare(self, number: int | None, anchor: Floats) -> int:
        """Tie a domain, or a new one, to the vector of its description."""
        number = number or next(self._numbers)
        self.anchors[number] = anchor
        return number

    def run(self, centroids: Mapping[int, Floats]) -> Atlas:
        """Return the domains that these have become."""
        self.centroids = dict(centroids)
        self._centre()
        self._settle()
        self._merge()
        self._give_birth()
        for _ in range(_MOST_ROUNDS):
            if not sum(map(self._split, list(self.centroids))):
                break
            self._settle()
        return self._atlas()

    def _atlas(self) -> Atlas:
        return Atlas(list(self.centroids), list(self.centroids.values()), self._floor)

    def _members(self, number: int) -> Ints:
        return np.flatnonzero(self.homes == number)

    def _centre(self) -> None:
        for number in sorted({*np.unique(self.homes).tolist(), *self.anchors} - {NOWHERE}, key=abs):
            members = self._vectors[self._members(number)]
            if number in self.anchors:
                members = np.vstack([members, *[self.anchors[number]] * _ANCHOR_WEIGHT])
            self.centroids[number] = members.mean(axis=0)

    def _settle(self) -> None:
        for _ in range(2):
            self._placed = self._atlas().place(np.arange(len(self.homes)), self._vectors, self.homes)
            self.homes = self._placed.domains[:, 0].copy()
            self._centre()

    def _give_birth(self) -> None:
        poor = _spread(np.flatnonzero(self._placed.affinities[:, 0] < _POOR_FIT), _MOST_LINKED)
        if len(poor) < self._smallest:
            return
        groups = _cut(self._distances(poor), "average", "distance", 1 - _KINSHIP)
        for group, size in Counter(groups.tolist()).most_common():
            if size < self._smallest:
                break
            members = poor[groups == group]
            if not (self._atlas().likeness(self._vectors[members].mean(axis=0)) >= _CLOSE).any():
                self._found(members, "born")
        self._settle()

    def _split(self, number: int) -> bool:
        members = self._members(number)
        # An app wants what it declared to stay in one piece.
        if len(members) < self._large * (_HUGE if number in self.anchors else 1 / 3):
            return False
        drawn = _spread(members, _MOST_HALVED)
        halves = self._halves(drawn)
        if len(halves[1]) < max(_SMALLEST, self._smallest * len(drawn) / len(members)):
            return False
        if self._likeness(*halves) >= self._likeness_to_stay_whole(len(members), _gap(*halves)):
            return False
        parts = Atlas([1, 2], [half.mean(axis=0) for half in halves], self._floor)
        keeper = parts.affinities(self.anchors[number]).argmax() if number in self.anchors else 0
        leaving = members[parts.affinities(self._vectors[members]).argmax(axis=1) != keeper]
        if not 0 < len(leaving) < len(members):
            return False
        self._found(leaving, "split")
        self.centroids[number] = parts.centroids[keeper]
        return True

    def _likeness_to_stay_whole(self, size: int, gap: float) -> float:
        """The larger a domain, the more alike its halves must be."""
        if size >= self._huge:
            return _IDENTICAL
        if size >= self._large:
            return _ALIKE if gap >= _TWO_MODES else _DISTINCT
        return _UNRELATED

    def _halves(self, members: Ints) -> list[Floats]:
        """Return the vectors of the two groups that some members fall into best, the larger first."""
        vectors = self._vectors[members]
        side = _cut(np.sqrt(self._distances(members)), "ward", "maxclust", 2) == 1
        for _ in range(_REFINEMENTS):
            if side.any() and not side.all():
                one, other = vectors[side].mean(axis=0), vectors[~side].mean(axis=0)
                side = dots(vectors - (one + other) / 2, one - other) > 0
        return sorted((vectors[side], vectors[~side]), key=len, reverse=True)

    def _merge(self) -> None:
        atlas = self._atlas()
        if len(atlas) < 2:
            return
        merged: set[int] = set()
        for pair in atlas.numbers[np.argwhere(np.triu(atlas.likeness(atlas.centroids), 1) >= _CLOSE)].tolist():
            keeper, other = sorted(pair, key=lambda n: (n in self.anchors, len(self._members(n))), reverse=True)
            if merged.isdisjoint(pair) and other not in self.anchors and self._belong_together(keeper, other):
                self.homes[self.homes == other] = keeper
                del self.centroids[other]
                merged.update(pair)
                self.events["merged"] += 1
        if merged:
            self._centre()
            self._settle()

    def _belong_together(self, one: int, other: int) -> bool:
        """Say whether memories often activate both, and the two would make one mode of a workable size."""
        in_one, in_other = ((self._placed.domains == number).any(axis=1) for number in (one, other))
        if np.sum(in_one & in_other) < _TOGETHER * min(in_one.sum(), in_other.sum()):
            return False
        groups = [self._vectors[self._members(number)] for number in (one, other)]
        fits = all(map(len, groups)) and sum(map(len, groups)) < _ROOM_TO_GROW * self._huge
        return fits and _gap(*groups) < _ONE_MODE

    def _found(self, members: Ints, event: str) -> None:
        number = next(self._numbers)
        self.homes[members] = number
        self.centroids[number] = self._vectors[members].mean(axis=0)
        self.events[event] += 1

    def _distances(self, members: Ints) -> Floats:
        vectors = self._vectors[members]
        return np.maximum(1 - closeness(dots(vectors[:, None], vectors), self._floor), 0)

    def _likeness(self, one: Floats, other: Floats) -> float:
        """Compare two groups without each text's likeness to itself, which makes small groups look distinct."""
        totals = one.sum(axis=0), other.sum(axis=0)
        within = [
            (total @ total - len(g)) / (len(g) * (len(g) - 1)) for total, g in zip(totals, (one, other), strict=True)
        ]
        between = totals[0] @ totals[1] / (len(one) * len(other))
        first, second, across = np.maximum(closeness(np.array([*within, between]), self._floor), 1e-6)
        return float(across / np.sqrt(first * second))


def _gap(one: Floats, other: Floats) -> float:
    axis = one.mean(axis=0) - other.mean(axis=0)
    along = dots(one, axis), dots(other, axis)
    both = np.concatenate(along)
    within = sum(len(places) * places.var() for places in along)
    return float(1 - within / (len(both) * both.var())) if both.var() else 0.0


def _spread(rows: Ints, most: int) -> Ints:
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def _cut(distances: Floats, method: str, criterion: str, limit: float) -> Ints:
    """Cluster bottom-up, which gives the same groups every time, and number each item's group from 1."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    groups: Ints = fcluster(linkage(squareform(distances, checks=False), method), limit, criterion)
    return groups

"""Surprise: how unlikely a memory's words were, given what the user had said before."""

import math
from collections import Counter, deque
from collections.abc import Iterable
from itertools import chain

WINDOW = 1000
"""How many earlier passages count. A window costs the same for any size of store, and leaves no trace to erase."""

MOST_SURPRISE = math.log(2 * (WINDOW + 1))


class Expectations:
    """For each term, the chance that a passage holds it."""

    def __init__(self, earlier: Iterable[str], *, coming: Iterable[str]) -> None:
        """Start from earlier passages' `terms` columns, oldest first. Only the terms of those `coming` are counted."""
        counted = set(chain.from_iterable(map(str.split, coming)))
        self._passages = deque((tuple(counted.intersection(terms.split())) for terms in earlier), WINDOW)
        self._holding = Counter(chain.from_iterable(self._passages))

    def surprise(self, terms: str) -> float:
        """Return the mean of −log p over a memory's terms, in nats. Half a count is added, so p is never 0."""
        if not (distinct := set(terms.split())):
            return 0.0
        familiarity = sum([math.log(self._holding.get(term, 0) + 0.5) for term in distinct]) / len(distinct)
        return round(math.log(len(self._passages) + 1) - familiarity, 3)

    def learn(self, terms: str) -> None:
        """Take in the next passage."""
        if len(self._passages) == WINDOW:
            self._holding.subtract(self._passages[0])
        self._passages.append(distinct := tuple(set(terms.split())))
        self._holding.update(distinct)

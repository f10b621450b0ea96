"""What a channel is given, and what it hands to the ranker."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from triaxis.arrays import Floats, Ints, Mask
from triaxis.domains.route import Route
from triaxis.embedding.profile import Reading
from triaxis.recall.query import Query
from triaxis.recall.request import Request
from triaxis.recall.shortlist import Shortlist
from triaxis.recall.working_set import OverlayT, WorkingSet
from triaxis.services import Services


class QueryVector(NamedTuple):
    """The embedded query, and how well the embedder reads its language."""

    vector: Floats
    reading: Reading


@dataclass(frozen=True)
class Search:
    """One query over one working set, whose lock is held."""

    services: Services
    request: Request
    query: Query
    embedded: QueryVector | None
    memories: WorkingSet
    visible: Mask | None
    route: Route = field(default_factory=Route)

    def overlay(self, kind: type[OverlayT]) -> OverlayT:
        """Return a feature's arrays over the working set."""
        return self.memories.overlay(kind, self.services.database)

    @property
    def log_size(self) -> float:
        """The more memories an owner has, the better the best chance match among them."""
        return math.log1p(self.memories.statistics([])[0])

    def only_visible(self, scores: Floats) -> Floats:
        """Zero the hidden rows' scores, and append the zero that `NO_ROW` reads."""
        padded = np.zeros(len(scores) + 1, np.float32)
        ranked = self.memories["ranked"]
        np.multiply(scores, ranked if self.visible is None else ranked & self.visible, out=padded[:-1])
        return padded


class Signals(NamedTuple):
    """What a channel says about each shortlisted memory."""

    features: dict[str, Floats | Mask]
    tie: Floats | None = None
    """How firmly this channel ties each to the query, on a scale where 1 is more than chance would give."""


class Finding(NamedTuple):
    """A channel's answer."""

    scores: Floats
    """One for each row, from `Search.only_visible`. Zero means not found."""
    nominees: Ints
    signals: Callable[[Shortlist], Signals]


Channel = Callable[[Search, dict[str, Finding]], Finding | None]
"""Searches, given what earlier channels found, or steps aside with `None`."""

"""Where a query goes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from triaxis.arrays import Floats, Ints
from triaxis.domains.overlay import DomainMap
from triaxis.model.domains import Activation


class Focus(NamedTuple):
    """A session's latest passages, and the mean of their vectors."""

    numbers: list[int]
    vector: Floats


@dataclass(frozen=True)
class Route:
    """What routing tells the vector channel and the ranker. By default it tells them nothing."""

    activation: Activation = field(default_factory=Activation)
    rows: Ints | None = None
    """The rows to scan by vector, in order, or `None` for all."""
    domains: DomainMap | None = None
    scores: Floats | None = None
    """The router's score for each domain."""
    focus: Focus | None = None

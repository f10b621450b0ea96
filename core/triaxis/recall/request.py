"""What a caller asked of `recall`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from triaxis.model.where import Where

Reranker = Callable[[str, list[str]], Sequence[float]]
"""Scores texts against a query, higher for better: a cross-encoder, for instance."""

MAX_LIMIT = 10_000
_LEAST_DEPTH = 40


@dataclass(frozen=True)
class Request:
    """A checked call to `recall`."""

    text: str
    limit: int
    now: datetime
    """The time that the query's "last week" counts from."""
    present: int
    """The clock's time, which decides what has expired."""
    as_of: int | None = None
    where: Where | None = None
    session: str | None = None

    @property
    def depth(self) -> int:
        """How many memories each channel nominates."""
        return max(_LEAST_DEPTH, 3 * self.limit)

"""Where a recall's working set comes from: the cache, or an excerpt of the ledger."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from triaxis.arrays import Floats
from triaxis.domains.overlay import DomainMap
from triaxis.graph.overlay import GraphOverlay
from triaxis.knowledge.beliefs import Beliefs
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import MemoryRow
from triaxis.recall.excerpt import ExcerptLoader
from triaxis.recall.query import Query
from triaxis.recall.request import Request
from triaxis.recall.working_set import WorkingSet
from triaxis.services import Services
from triaxis.strength.overlay import UsageOverlay

OVERLAYS = (Beliefs, DomainMap, GraphOverlay, UsageOverlay)
"""Those that grow with the number of memories."""


class Source(Protocol):
    """An owner's memories, as far as one request needs them."""

    @property
    def speakers(self) -> tuple[str, ...]:
        """The names of those who spoke as users."""

    def backlog(self, count: int) -> list[MemoryRow]:
        """Return those of the newest memories that have no vector yet."""

    def load(self, query: Query, vector: Floats | None, also: Sequence[int]) -> WorkingSet:
        """Return a working set with the memories that could rank for a query, and those in `also`."""


class _Resident:
    def __init__(self, memories: WorkingSet) -> None:
        self._memories = memories
        self.speakers = memories.speakers

    def backlog(self, count: int) -> list[MemoryRow]:
        memories = self._memories
        with memories.lock:
            first = max(len(memories) - count, 0)
            return [memories.memories[first + row] for row in np.flatnonzero(~memories["embedded"][first:])]

    def load(self, query: Query, vector: Floats | None, also: Sequence[int]) -> WorkingSet:
        return self._memories


def source_for(services: Services, head: Head, request: Request, degraded: dict[str, str]) -> Source:
    """Use the owner's working set if it is resident, or can be made so at once."""
    memories = services.cache.resident(head, OVERLAYS)
    return ExcerptLoader(services, head, request, degraded) if memories is None else _Resident(memories)

"""What a consolidation step is."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import ClassVar

from triaxis.ledger.memories import read_memories
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change, MemoryRow
from triaxis.ledger.writer import Writer
from triaxis.services import Services

Commit = Callable[[Writer], None]


@dataclass
class Batch:
    """Some of one owner's changed memories."""

    services: Services
    head: Head
    numbers: list[int]
    now: datetime
    counts: Counter[str] = field(default_factory=Counter)
    """Tallies for the step's report and the audit log. Their names must hold no user text."""
    added: frozenset[int] = frozenset()
    """Those of the numbers that are new, for a step that listens to other changes too."""

    @cached_property
    def memories(self) -> list[MemoryRow]:
        """The memories as they are now, oldest first."""
        with self.services.database.read() as connection:
            return read_memories(connection, self.head.owner, self.numbers)


class Step(ABC):
    """A stage of consolidation, registered in the entry-point group `triaxis.steps`."""

    order: ClassVar[int] = 100
    """Lower runs first. From 20 to 899, each ten is a lane, and the parallel mode runs the lanes side by side."""
    listens: ClassVar[frozenset[Change]] = frozenset({Change.ADDED})
    batch_size: int = 256
    patience: ClassVar[int] = 1
    """How many changes the worker lets gather before it runs this step. `consolidate` never waits."""
    feeds_backend: ClassVar[bool] = False
    """Whether it only copies data to another system. Its failures are then outages, and nothing is set aside."""

    def __init__(self, services: Services) -> None:
        self.services = services

    def wanted(self) -> bool:
        """Say whether the settings call for the step at all."""
        return True

    def available(self) -> bool:
        """Say whether the step can run in this process now. Its work is kept for the first process that can."""
        return True

    @abstractmethod
    def run(self, batch: Batch) -> Commit | None:
        """Do the slow work, outside any transaction, and return what writes the results.

        The commit is applied exactly once for each change. `run` itself may be repeated after a crash or a race.
        """

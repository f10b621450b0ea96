"""What writes and background work report."""

from typing import Literal

from pydantic import BaseModel


class StepReport(BaseModel):
    """What one consolidation step did."""

    name: str
    processed: int = 0
    seconds: float = 0.0
    counts: dict[str, int] = {}
    """The step's own tallies."""
    error: str | None = None
    """Why it stopped early. Its remaining work stays queued."""


class Consolidation(BaseModel, frozen=True):
    """The outcome of `consolidate`, step by step."""

    steps: list[StepReport]

    @property
    def ok(self) -> bool:
        """Whether every step ran to its end."""
        return all(step.error is None for step in self.steps)


class Stored(BaseModel, frozen=True):
    """A message that entered the archive."""

    message_id: str
    session_id: str | None
    memory_ids: list[str]
    """One id for each passage. A system message has none, since it is never recalled."""
    revised: bool = False
    """Whether it supersedes an earlier message with the same id."""


class Skipped(BaseModel, frozen=True):
    """A message that was not stored, by its place in the call."""

    index: int
    message_id: str | None
    reason: Literal["empty", "duplicate"]


class Detected(BaseModel, frozen=True):
    """Personal data of one type in a stored message or its metadata."""

    index: int
    """The message's place in the call."""
    type: str
    count: int


class Added(BaseModel, frozen=True):
    """The outcome of `add`."""

    stored: list[Stored]
    skipped: list[Skipped]
    masked: list[Detected] = []
    """What was replaced by a mask or a stand-in."""
    marked: list[Detected] = []
    """What was kept. Restricted readers do not see it."""
    erased: list[int] = []
    """The places of a history's messages that were left out because they had been erased."""
    consolidation: Consolidation | None = None
    """Set when the call had `wait=True`."""

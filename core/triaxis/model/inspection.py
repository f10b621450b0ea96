"""What an `Inspector` shows."""

from pydantic import BaseModel

from triaxis.model.domains import Domain
from triaxis.model.facts import Fact


class FactEntry(BaseModel, frozen=True):
    """A fact or an inference, with its neighbours in time."""

    fact: Fact
    replaced: list[Fact]
    """The latest of the facts that it ended."""
    successor: Fact | None
    """The fact that ended it."""


class FactPage(BaseModel, frozen=True):
    """Part of a listing, the last stored first. Pass `cursor` back for the next part; it is `None` on the last."""

    items: list[FactEntry] = []
    cursor: str | None = None


class MappedDomain(Domain, frozen=True):
    """A domain on a plane where similar topics lie close together. Both coordinates run from -1 to 1."""

    x: float
    y: float


class Mentioned(BaseModel, frozen=True):
    """An entity's name, and how many of the latest memories mention it."""

    name: str
    mentions: int


class Queue(BaseModel, frozen=True):
    """A user's background work."""

    steps: dict[str, int] = {}
    """How many changes each step has yet to read, in running order."""
    attempts: int = 0
    """How many runs in a row have failed."""
    error: str | None = None
    """Why the last run failed."""

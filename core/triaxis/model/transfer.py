"""What exporting, restoring and counting report."""

from datetime import datetime

from pydantic import BaseModel


class Exported(BaseModel, frozen=True):
    """The outcome of `export`."""

    rows: dict[str, int]
    """How many lines of each type were written."""


class Restored(BaseModel, frozen=True):
    """The outcome of `restore`."""

    stored: int
    """How many messages entered the archive."""
    duplicates: int = 0
    """How many the user had already. It is all of them or none."""
    masked: int = 0
    """How many pieces of personal data this store's policies replaced in them."""


class Stats(BaseModel, frozen=True):
    """The size of a store, or of one user's memory. What has expired counts until it is erased."""

    users: int = 0
    sessions: int = 0
    messages: int = 0
    memories: int = 0
    layers: dict[str, int] = {}
    """The memories by layer."""
    unembedded: int = 0
    """How many memories have no vector yet."""
    queued: int = 0
    """How many users have background work waiting."""
    failing: int = 0
    """How many users' background work failed when it last ran. `audit` says why."""
    first: datetime | None = None
    """When the oldest message was sent."""
    last: datetime | None = None

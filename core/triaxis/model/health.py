"""What `health` reports. It names users and memories by id, and holds none of their text."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, computed_field

Status = Literal["ok", "off", "degraded", "failed"]


class HealthCheck(BaseModel, frozen=True):
    """The state of one part of a deployment."""

    status: Status
    detail: str


class SetAside(BaseModel, frozen=True):
    """Background work that kept failing, and waits for `retry`."""

    user_id: str
    """The user, or the knowledge space."""
    step: str
    memory_id: str | None
    """The memory that breaks the step, or `None` if all of the step's work for this user is set aside."""
    error: str
    attempts: int
    since: datetime


class QueueHealth(BaseModel, frozen=True):
    """The store's background work."""

    depth: int = 0
    """How many users have work waiting."""
    lag_seconds: float = 0.0
    """How long the oldest of it has waited."""
    retrying: dict[str, str] = {}
    """The steps that failed and will be retried unasked, each with one of its errors."""
    set_aside_count: int = 0
    set_aside: list[SetAside] = []
    """The oldest hundred."""


class Drift(BaseModel, frozen=True):
    """How an index differs from the ledger, leaving out work that is still queued."""

    users: int = 0
    missing: int = 0
    """Entries that it should hold and does not."""
    extra: int = 0
    """Entries that it holds and should not."""


class Health(BaseModel, frozen=True):
    """The outcome of `health` or `repair`."""

    checks: dict[str, HealthCheck]
    """For `ledger`, `embedder`, `vector_index`, `graph_server`, `llm`, `pii` and `queue`."""
    queue: QueueHealth = QueueHealth()
    drift: dict[str, Drift] = {}
    """For those of `vectors`, `postings`, `vector_index` and `graph_server` that were compared with the ledger."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """Whether every part works or is off, and nothing has drifted."""
        parts_work = all(check.status in ("ok", "off") for check in self.checks.values())
        return parts_work and not any(drift.users for drift in self.drift.values())

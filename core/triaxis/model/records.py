"""Memories as callers see them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from triaxis.model.axes import Arousal, Layer, Origin, Role, Tense


class Record(BaseModel, frozen=True):
    """One memory, or one message of the archive."""

    id: str
    text: str
    layer: Layer
    tense: Tense = Tense.RETROSPECTIVE
    domains: dict[str, float] = {}
    """Soft membership in the user's domains, by domain id."""
    origin: Origin
    depth: int = 0
    """How many inferences lie between this and a message."""
    confidence: float = 1.0
    message_ids: list[str]
    """The source messages' ids, as the caller gave them."""
    role: Role
    speaker: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    metadata: dict[str, Any] = {}
    at: datetime
    """When it was said, or became true."""
    recorded_at: datetime
    event_start: datetime | None = None
    """The start of the time that the text speaks of: the day before `at`, if it says "yesterday"."""
    event_end: datetime | None = None
    expires: datetime | None = None
    superseded: bool = False
    arousal: Arousal = Arousal()
    surprise: float = 0.0
    importance: float = 0.5


class Hit(Record, frozen=True):
    """A recalled memory. For a long message, `text` holds the passages that matched."""

    score: float
    """Higher is better. Scores compare within one recall."""
    superseded_parts: list[str] = []
    """If only some of the text is superseded, the clauses that are."""
    relevant: bool
    """Whether anything ties it to the query. The others are only the nearest there is, and stay out of the context."""
    why: dict[str, float]
    """Each channel's share of the score. The shares add up to it."""


class Page(BaseModel, frozen=True):
    """Part of a listing, newest first. Pass `cursor` back for the next part; it is `None` on the last."""

    items: list[Record]
    cursor: str | None = None

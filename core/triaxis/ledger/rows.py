"""The ledger's rows as light tuples, and their translation into the records that callers see."""

import os
import time
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from triaxis.model.axes import Layer, Origin, Role, Tense
from triaxis.model.records import Record
from triaxis.model.times import from_micros, optional_time

PASSAGE = "passage"
"""The kind of a memory that is a verbatim stretch of one message."""

_SCOPE = ("role", "speaker", "session", "agent", "at", "utc_offset", "recorded_at", "expires", "metadata")


class Change(StrEnum):
    """What happened to a memory."""

    ADDED = "added"
    UPDATED = "updated"
    EMBEDDED = "embedded"
    USED = "used"
    """It was served, or got feedback."""
    LINKED = "linked"
    """Its entities or links changed."""
    PLACED = "placed"
    """Its domains changed."""
    CHECKED = "checked"
    """A prediction met an outcome."""


class Relation(StrEnum):
    """How a row of lineage ties a child to its parent."""

    SOURCE = "source"
    """The parent is a message that the child rests on, directly or through other memories."""
    DERIVED = "derived"
    """The parent is a memory that the child was made from."""
    SUPERSEDES = "supersedes"
    """The child replaces the parent. Both are messages, or both are memories."""


class MessageRow(NamedTuple):
    """A row of `messages`."""

    number: int
    id: str
    session: str
    agent: str | None
    role: str
    speaker: str | None
    digest: bytes
    from_history: bool
    at: int
    utc_offset: int
    recorded_at: int
    expires: int | None
    metadata: str | None
    text: str

    def scope(self) -> dict[str, Any]:
        """Return the columns that a memory inherits from this message."""
        return {name: getattr(self, name) for name in _SCOPE}


class MemoryRow(NamedTuple):
    """A row of `memories`."""

    number: int
    id: str
    kind: str
    layer: str
    origin: str
    role: str
    speaker: str | None
    session: str
    agent: str | None
    at: int
    utc_offset: int
    recorded_at: int
    expires: int | None
    metadata: str | None
    text: str
    terms: str
    length: int
    traits: int
    event_start: int | None
    event_end: int | None
    position: int | None = None
    valid_to: int | None = None
    tense: str = Tense.RETROSPECTIVE
    depth: int = 0
    confidence: float = 1.0
    importance: float = 0.5
    surprise: float = 0.0
    intensity: float = 0.0
    valence: float = 0.0
    pinned: bool = False
    details: str | None = None

    def scope(self) -> dict[str, Any]:
        """Return the columns that a derived memory inherits from this one."""
        return {name: getattr(self, name) for name in _SCOPE}


class Source(NamedTuple):
    """A message that a memory rests on."""

    number: int
    id: str


def new_id() -> str:
    """Return a unique id. It starts with the time, so that index entries land side by side."""
    return f"{time.time_ns() // 1_000_000:011x}{os.urandom(8).hex()}"


def origin_of(role: str) -> Origin:
    """Only people and documents state things. What a model or a tool wrote is derived."""
    return Origin.DERIVED if role in (Role.ASSISTANT, Role.TOOL) else Origin.STATED


def read_json(stored: str | None) -> dict[str, Any]:
    """Decode a `metadata` or `details` column."""
    return orjson.loads(stored) if stored else {}


def record_fields(row: MemoryRow, sources: tuple[Source, ...]) -> dict[str, Any]:
    """Return the fields of the `Record` or `Hit` for a memory."""
    return _shared_fields(row) | {
        "layer": row.layer,
        "tense": row.tense,
        "origin": row.origin,
        "depth": row.depth,
        "confidence": row.confidence,
        "message_ids": list(dict.fromkeys(source.id for source in sources)),
        "event_start": optional_time(row.event_start, row.utc_offset),
        "event_end": optional_time(row.event_end, row.utc_offset),
        "superseded": row.valid_to is not None,
        "arousal": {"intensity": row.intensity, "valence": row.valence},
        "surprise": row.surprise,
        "importance": row.importance,
    }


def archive_record(row: MessageRow, *, superseded: bool) -> Record:
    """Return an archived message as a record of the archival layer."""
    fields = _shared_fields(row)
    return Record(
        **fields, layer=Layer.ARCHIVAL, origin=origin_of(row.role), message_ids=[row.id], superseded=superseded
    )


def _shared_fields(row: MemoryRow | MessageRow) -> dict[str, Any]:
    return {
        "id": row.id,
        "text": row.text,
        "role": row.role,
        "speaker": row.speaker,
        "session_id": row.session or None,
        "agent_id": row.agent,
        "metadata": read_json(row.metadata),
        "at": from_micros(row.at, row.utc_offset),
        "recorded_at": from_micros(row.recorded_at),
        "expires": optional_time(row.expires),
    }

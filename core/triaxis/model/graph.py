"""The memory graph as callers see it."""

from datetime import datetime

from pydantic import BaseModel

from triaxis.model.records import Record


class Entity(BaseModel, frozen=True):
    """A person, place, organisation, product, activity or concept, under all its names."""

    name: str
    type: str
    aliases: list[str]
    confidence: float
    strength: float
    """From 0 to 1. Repetition and helpful feedback raise it, and it fades with disuse."""
    first_seen: datetime
    last_seen: datetime
    memory_ids: list[str]


class Edge(BaseModel, frozen=True):
    """A relation between two entities. It is derived: a rule or a model read it from the source memories."""

    subject: str
    predicate: str
    object: str
    confidence: float
    strength: float
    valid_from: datetime
    valid_to: datetime | None
    """When its source was edited, or a later statement ended it."""
    memory_ids: list[str]
    message_ids: list[str]


class Cause(BaseModel, frozen=True):
    """A memory that presents itself as following from an earlier one."""

    cause: Record
    effect: Record


class Event(BaseModel, frozen=True):
    """A memory that mentions an entity."""

    memory: Record
    intent: str
    sentiment: float
    """From -1 to 1."""
    follows: dict[str, str]
    """The ids of the earlier memories that it is linked to by `time`, `topic` and `cause`."""


class Timeline(BaseModel, frozen=True):
    """What was said of an entity, oldest first."""

    entity: Entity | None = None
    events: list[Event] = []
    degraded: dict[str, str] = {}
    """The parts that failed, each with the reason."""

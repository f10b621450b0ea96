"""Facts, conflicts and the profile as callers see them."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel

from triaxis.model.axes import Layer, Origin
from triaxis.model.records import Record


class Fact(BaseModel, frozen=True):
    """One thing that is known about a user, however often it was said."""

    id: str
    text: str
    """The user's own clause, or for an inference the LLM's wording."""
    speaker: str | None
    subject: str
    """`self`, or a relation such as `sister`."""
    slot: str
    value: str
    negated: bool
    """The user denies it, or has stopped. A dislike is a negated `like`."""
    topic: str
    layer: Layer
    origin: Origin
    depth: int
    confidence: float
    valid_from: datetime
    valid_to: datetime | None
    superseded_by: str | None
    """The id of the fact that replaced it."""
    message_ids: list[str]
    question: str | None = None
    """For an important inference, what to ask the user before calling `confirm`."""


class Conflict(BaseModel, frozen=True):
    """Two facts that cannot both be right. Both stay current until `resolve`, or the user's own words, settle it."""

    id: str
    question: str
    facts: list[Fact]


class Section(StrEnum):
    """The parts of the profile, in their order of claim on the context's budget."""

    CONSTRAINT = "constraint"
    BLOCK = "block"
    INSTRUCTION = "instruction"
    IDENTITY = "identity"
    GOAL = "goal"
    PROMOTED = "promoted"


class ProfileEntry(Record, frozen=True):
    """A memory that belongs in every context."""

    section: Section
    name: str | None = None
    """A core block's name."""

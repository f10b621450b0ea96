"""Where a memory stands, and where it came from."""

from enum import StrEnum

from pydantic import BaseModel, Field


class Layer(StrEnum):
    """The function axis. Each layer has its own rules for writing, recall and decay."""

    ARCHIVAL = "archival"
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PERSONAL = "personal"
    PROCEDURAL = "procedural"


class Tense(StrEnum):
    """The time axis: a record of what happened, or an expectation of what will."""

    RETROSPECTIVE = "retrospective"
    PROSPECTIVE = "prospective"


class Origin(StrEnum):
    """Whether a person or a document said it, or a program produced it."""

    STATED = "stated"
    DERIVED = "derived"


class Role(StrEnum):
    """Who produced a message."""

    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SYSTEM = "system"
    DOCUMENT = "document"


class Arousal(BaseModel, frozen=True):
    """How strongly a memory was felt, from 0 to 1, and how pleasant it was, from -1 to 1."""

    intensity: float = Field(default=0.0, ge=0, le=1)
    valence: float = Field(default=0.0, ge=-1, le=1)

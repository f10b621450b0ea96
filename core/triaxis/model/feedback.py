"""What a caller says of a recall, and what comes of it."""

from enum import StrEnum

from pydantic import BaseModel


class Outcome(StrEnum):
    """How a recall turned out."""

    HELPFUL = "helpful"
    IRRELEVANT = "irrelevant"
    HARMFUL = "harmful"


class Feedback(BaseModel, frozen=True):
    """The outcome of `feedback`."""

    weights: dict[str, float] = {}
    """Each judged hit's weight now, by id: from 0.5 to 2, where 1 is neutral."""
    reflection_id: str | None = None
    """The memory that records a bad outcome, whether it was made now or for a similar query before."""

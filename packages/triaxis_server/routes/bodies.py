"""What requests carry. The fields are the arguments of the `Memory` methods of the same names."""

from typing import Any

from pydantic import BaseModel, Field

from triaxis import Outcome, Where


class Body(BaseModel, extra="forbid"):
    """A misspelt field is refused: ignoring one could widen a search or an erasure."""


class RecallBody(Body):
    query: str
    session_id: str | None = None
    limit: int = 10
    now: str | None = None
    as_of: str | None = None
    where: Where | None = None
    max_tokens: int = Field(default=1000, description="The context's budget.")


class ListBody(Body):
    where: Where | None = None
    limit: int = Field(default=50, le=500)
    cursor: str | None = None


class FactsBody(Body):
    search: str = Field(default="", max_length=200)
    history: bool = False
    limit: int = 50
    cursor: str | None = None


class SubgraphBody(Body):
    query: str
    depth: int = 2
    limit: int = 20
    history: bool = False


class TimelineBody(Body):
    entity: str
    limit: int = 20


class AddBody(Body):
    messages: str | dict[str, Any] | list[str | dict[str, Any]]
    session_id: str | None = None
    agent_id: str | None = None
    at: str | None = None
    metadata: dict[str, Any] | None = None
    expires: str | None = None
    wait: bool = False


class FactBody(Body):
    fact_id: str


class CorrectBody(FactBody):
    text: str


class ResolveBody(Body):
    conflict_id: str
    keep: str


class FeedbackBody(Body):
    recall_id: str
    outcome: Outcome
    hit_ids: list[str] | None = None


class OutcomeBody(Body):
    prediction_id: str
    happened: bool


class ForgetBody(Body):
    ids: list[str] | None = None
    session_id: str | None = None
    agent_id: str | None = None
    about: str | None = None
    start: str | None = None
    end: str | None = None
    everything: bool = False
    dry_run: bool = False
    wait: bool = False

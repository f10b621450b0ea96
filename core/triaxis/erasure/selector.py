"""What a caller asked to have erased."""

from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, StrictBool, model_validator

from triaxis.errors import InvalidInputError
from triaxis.model.checks import Id
from triaxis.model.times import Moment
from triaxis.model.where import Where


class Selector(BaseModel, frozen=True):
    """Conditions that must all hold."""

    ids: Annotated[tuple[Id, ...] | None, BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)] = None
    session_id: Id | None = None
    agent_id: Id | None = None
    about: Id | None = None
    start: Moment | None = None
    end: Moment | None = None
    everything: StrictBool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.everything == bool(self.given):
            raise InvalidInputError("give ids, session_id, agent_id, about, start or end, or else everything=True")
        if self.start and self.end and self.start >= self.end:
            raise InvalidInputError("start must be before end")
        return self

    @property
    def given(self) -> list[str]:
        """The names of the conditions."""
        return [name for name, value in self if value is not None and name != "everything"]

    @property
    def scope(self) -> Where:
        """The conditions on when, where and with whom something was said."""
        return Where.model_validate(self.model_dump(include={"session_id", "agent_id", "start", "end"}))

    @property
    def is_whole(self) -> bool:
        """Whether it names a whole user or session, whose checkpoints and items go too."""
        return self.everything or self.given == ["session_id"]

"""A message as callers give it, in the shapes that chat APIs use."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from pydantic import BaseModel, field_validator

from triaxis.errors import InvalidInputError
from triaxis.model.axes import Role
from triaxis.model.checks import Id, clean_text
from triaxis.model.times import Moment

_ROLES = {role.value: role for role in Role} | {
    "human": Role.USER,
    "ai": Role.ASSISTANT,
    "model": Role.ASSISTANT,
    "chatbot": Role.ASSISTANT,
    "function": Role.TOOL,
    "developer": Role.SYSTEM,
}
_TEXT_PARTS = ("text", "input_text", "output_text")


class Message(BaseModel, frozen=True):
    """One turn of a conversation. Other keys, such as `tool_calls`, are ignored."""

    role: Role
    content: str
    """Given as text, a list of parts or `None`. Only text parts are kept."""
    id: Id | None = None
    name: Id | None = None
    at: Moment | None = None
    session_id: Id | None = None
    metadata: dict[str, Any] | None = None

    @field_validator("role", mode="before")
    @classmethod
    def _read_role(cls, value: object) -> Role:
        if isinstance(value, str) and value.lower() in _ROLES:
            return _ROLES[value.lower()]
        raise InvalidInputError(f"unknown role {str(value)[:40]!r}; use one of {', '.join(Role)}")

    @field_validator("content", mode="before")
    @classmethod
    def _read_content(cls, value: object) -> str:
        parts = [] if value is None else value if isinstance(value, list | tuple) else [value]
        return "\n".join(clean_text(text, "a text part") for text in map(_text_of, parts) if text is not None)

    @field_validator("id", "session_id", "name", mode="before")
    @classmethod
    def _read_label(cls, value: object) -> object:
        # Frameworks and exports number their messages, and write "" for a missing name.
        return str(value) if type(value) in (int, UUID) else None if value == "" else value


Messages = str | Message | Mapping[str, Any] | Iterable[str | Message | Mapping[str, Any]]


def _text_of(part: object) -> object:
    if isinstance(part, str):
        return part
    if not isinstance(part, Mapping) or not ("type" in part or "text" in part):
        raise InvalidInputError(f"content must be text, a list of typed parts or None, not {type(part).__name__}")
    # Reasoning and tool results also carry text, but not the speaker's.
    return part.get("text") if part.get("type", "text") in _TEXT_PARTS else None

"""Reading LangChain's messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    FunctionMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)

from triaxis import ConfigurationError, Message, Role
from triaxis.chat import without_context

_ROLES = {HumanMessage: Role.USER, AIMessage: Role.ASSISTANT, ToolMessage: Role.TOOL, FunctionMessage: Role.TOOL}
_NAMED_ROLES = {"user": Role.USER, "human": Role.USER, "assistant": Role.ASSISTANT, "ai": Role.ASSISTANT}

TOOL_NAMES = ("search_memory", "save_memory", "rate_memories")


def field_of(state: object, key: str) -> Any:
    """Read a key of a graph's state, which is a dict or an object."""
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)


def as_messages(value: Any) -> list[BaseMessage]:
    """Read one message or several, in any shape that `add_messages` takes."""
    items: Any = [] if value is None else [value] if isinstance(value, str | tuple | Mapping | BaseMessage) else value
    return [item if isinstance(item, BaseMessage) else convert_to_messages([item])[0] for item in items]


def text_of(message: BaseMessage) -> str:
    """Return a message's text parts."""
    if isinstance(message.content, str):
        return message.content
    # A model's blocks may end in mid-word, where a person's parts are separate.
    separator = "\n" if message.type == "human" else ""
    return separator.join(block["text"] for block in message.content_blocks if block["type"] == "text")


def key_of(message: BaseMessage) -> str:
    """Return what tells a message from others in its thread. Only message reducers give ids."""
    return message.id or text_of(message)


def role_of(message: BaseMessage) -> Role | None:
    """Return a message's role, or `None` for what is no part of the conversation.

    That is system prompts, what middleware marks as its own (such as summaries), and the memory tools' results.
    """
    if "lc_source" in message.additional_kwargs or (isinstance(message, ToolMessage) and message.name in TOOL_NAMES):
        return None
    role = next((_ROLES[kind] for kind in type(message).__mro__ if kind in _ROLES), None)
    return role or _NAMED_ROLES.get(getattr(message, "role", ""))


def last_question(messages: Sequence[BaseMessage]) -> BaseMessage | None:
    """Return the latest human message."""
    return next((message for message in reversed(messages) if role_of(message) is Role.USER), None)


def check_window(window: int | None) -> None:
    """Check an adapter's `window` option, a number of messages."""
    if window is not None and window < 1:
        raise ConfigurationError(f"window must be at least 1, not {window}")


def to_triaxis(message: BaseMessage, role: Role) -> Message:
    """Translate a message, less any recalled context that the app or the model pasted into it."""
    return Message(role=role, content=without_context(text_of(message)), id=message.id, name=message.name)

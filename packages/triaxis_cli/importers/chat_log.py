"""Messages as named fields, which is what OpenAI-style JSON and the rows of a CSV log both are."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from triaxis import Role
from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import Reading, RecordError, Turn, label, message, part

# Each field's spellings, the most telling first.
_SPELLINGS = {
    "content": "content text message messagetext body msg utterance",
    "role": "role",
    "speaker": "speaker sender author from name sendername username user who",
    "prompt": "prompt question usermessage input",
    "response": "response answer reply assistantmessage completion output",
    "at": "at timestamp createdat created createtime datetime sentat sent ts date",
    "time": "time",
    "session": "sessionid conversationid threadid chatid session conversation thread chat",
    "id": "messageid id uuid",
    "user": "userid",
    "agent": "agentid",
}
_ROLES = {
    **dict.fromkeys(["user", "human", "customer", "me"], Role.USER),
    **dict.fromkeys(["assistant", "ai", "bot", "chatbot", "agent", "model", "gpt", "chatgpt"], Role.ASSISTANT),
    **dict.fromkeys(["claude", "gemini", "copilot"], Role.ASSISTANT),
    **dict.fromkeys(["system", "developer"], Role.SYSTEM),
    **dict.fromkeys(["tool", "function"], Role.TOOL),
    "document": Role.DOCUMENT,
}
_LAYOUT = re.compile(r"[\W_]")
_CLOCK = re.compile(r"\d\d?:\d\d")


@lru_cache(maxsize=256)
def _keys_of(keys: tuple[str, ...]) -> dict[str, str]:
    spelt = {_LAYOUT.sub("", key).lower(): key for key in reversed(keys)}
    found = {
        name: [spelt[each] for each in spellings.split() if each in spelt] for name, spellings in _SPELLINGS.items()
    }
    return {name: keys[0] for name, keys in found.items() if keys}


def keys_of(keys: Iterable[str]) -> dict[str, str]:
    """Return the key that holds each known field, whatever its case and spacing."""
    return _keys_of(tuple(keys))


def fields_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record's known fields."""
    return {name: record[key] for name, key in keys_of(record).items()}


def is_message(fields: Mapping[str, Any]) -> bool:
    """Say whether the fields tell who said what."""
    return fields.keys() >= {"prompt", "response"} or (
        "content" in fields and bool(fields.keys() & {"role", "speaker"})
    )


def read_message(
    record: Mapping[str, Any], place: str, reading: Reading, conversation: Mapping[str, Any] | None = None
) -> Iterator[Turn]:
    """Yield a record's message, or its prompt and its response. A conversation's fields fill in for its own."""
    own = fields_of(record)
    if "tool_calls" in record or "function_call" in record:
        own.setdefault("content", None)
    if not is_message(own):
        raise RecordError("it lacks a role or content")
    fields = {**(conversation or {}), **{name: value for name, value in own.items() if value not in (None, "")}}
    shared = {
        "at": read_time(_when(fields), reading.hints, place),
        "session_id": label(fields.get("session")),
        "metadata": dict(part(record, "metadata")),
    }
    given = label(fields.get("id"))
    if own.keys() >= {"prompt", "response"}:
        said = [
            message(role=role, content=own[name], id=given and f"{given}/{name}", **shared)
            for role, name in ((Role.USER, "prompt"), (Role.ASSISTANT, "response"))
        ]
    else:
        role, name = _speaker(own, reading)
        content = str(text) if type(text := own["content"]) in (int, float) else text
        said = [message(role=role, name=name, content=content, id=given, **shared)]
    for each in said:
        yield Turn(place, each, user=label(fields.get("user")), agent=label(fields.get("agent")))


def _when(fields: Mapping[str, Any]) -> object:
    day, time = fields.get("at"), fields.get("time")
    is_split = day and time and _CLOCK.match(str(time).strip()) and not _CLOCK.search(str(day))
    return f"{day} {time}" if is_split else day or time


def _speaker(fields: Mapping[str, Any], reading: Reading) -> tuple[Role, str | None]:
    role, name = label(fields.get("role")), label(fields.get("speaker"))
    if not (who := (role or name or "").lower()):
        raise RecordError("it does not say who spoke")
    if who in reading.hints.assistants:
        return Role.ASSISTANT, name
    if who in _ROLES:
        return _ROLES[who], name if role else None
    if "role" in fields:
        raise RecordError(f"its role is not one of {', '.join(Role)}")
    reading.named_speakers = True
    return Role.USER, name

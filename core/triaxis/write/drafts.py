"""Turning a caller's messages into checked drafts, before anything is written."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from typing import Any

from triaxis.errors import InvalidInputError, LimitError
from triaxis.model.axes import Role
from triaxis.model.checks import optional_identifier, parse
from triaxis.model.messages import Message, Messages
from triaxis.model.times import When, moment, to_micros
from triaxis.settings import Limits
from triaxis.write.analysis import Analysis, analyse_message
from triaxis.write.metadata import encode_metadata

_LONGEST_LIFE = timedelta(days=365_000)


@dataclass
class Draft:
    """A message that is ready for the archive."""

    index: int
    id: str | None
    role: Role
    speaker: str | None
    session: str
    agent: str | None
    at: datetime
    expires: int | None
    metadata: str | None
    text: str
    personal: Counter[str] = field(default_factory=Counter)
    """How often each type of personal data was found."""

    @cached_property
    def digest(self) -> bytes:
        """What makes two messages' content the same."""
        return blake2b(f"{self.role}:{self.text.strip()}".encode(), digest_size=16).digest()

    @cached_property
    def passages(self) -> list[Analysis]:
        """The stretches that can be recalled. A system prompt is the app's, so it is only archived."""
        return [] if self.role is Role.SYSTEM else analyse_message(self.text, self.at)


def draft_messages(
    messages: Messages,
    *,
    session_id: str | None,
    agent_id: str | None,
    at: When | None,
    metadata: Mapping[str, Any] | None,
    expires: When | timedelta | None,
    present: datetime,
    limits: Limits,
) -> list[Draft]:
    """Check a whole batch. The call's options apply wherever a message has none of its own."""
    session = optional_identifier(session_id, "session_id") or ""
    agent = optional_identifier(agent_id, "agent_id")
    sent = present if at is None else moment(at, "at")
    expiry = _expiry(expires, present)
    shared = encode_metadata(metadata, limits)
    return [
        Draft(
            index=index,
            id=message.id,
            role=message.role,
            speaker=message.name,
            session=message.session_id or session,
            agent=agent,
            at=message.at or sent,
            expires=expiry,
            metadata=encode_metadata({**(metadata or {}), **message.metadata}, limits) if message.metadata else shared,
            text=message.content,
        )
        for index, message in enumerate(_parse_messages(messages, limits))
    ]


def _parse_messages(messages: object, limits: Limits) -> Iterable[Message]:
    if isinstance(messages, str | Mapping | Message):
        messages = [messages]
    if not isinstance(messages, Iterable) or isinstance(messages, bytes):
        raise InvalidInputError(f"messages must be a string, a dict or a list of them, not {type(messages).__name__}")
    batch = list(islice(messages, limits.batch_messages + 1))
    if len(batch) > limits.batch_messages:
        raise LimitError(f"A call takes at most {limits.batch_messages:,} messages (limits.batch_messages).")
    total = 0
    for index, given in enumerate(batch):
        message = parse(Message, _as_fields(given), f"messages[{index}]")
        size = len(message.content)
        total += size
        if size > limits.message_chars:
            limit = f"{limits.message_chars:,} (limits.message_chars)"
            raise LimitError(f"messages[{index}] has {size:,} characters; the limit is {limit}.")
        if total > limits.batch_chars:
            raise LimitError(f"A call takes at most {limits.batch_chars:,} characters (limits.batch_chars).")
        yield message


def _as_fields(given: object) -> object:
    if isinstance(given, str):
        return {"role": Role.USER, "content": given}
    # Only a tool call may leave `content` out; elsewhere that is a misspelt key, whose text would be lost.
    if isinstance(given, Mapping) and ("tool_calls" in given or "function_call" in given):
        return {"content": None, **given}
    return given


def _expiry(expires: When | timedelta | None, present: datetime) -> int | None:
    if isinstance(expires, timedelta):
        if not timedelta() < expires < _LONGEST_LIFE:
            raise InvalidInputError(f"expires must be a positive span of under 1,000 years, not {expires}")
        return to_micros(present + expires)
    return None if expires is None else to_micros(moment(expires, "expires"))

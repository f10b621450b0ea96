"""What the readers yield, and what they are told."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from triaxis import InvalidInputError, Message
from triaxis.model.checks import parse


class FileError(InvalidInputError):
    """A file cannot be imported as it is."""


class RecordError(Exception):
    """One record cannot be imported. The message is the reason, and the rest of the file is still read."""


@dataclass(frozen=True)
class Hints:
    """What a file does not say about itself."""

    encoding: str = "utf-8-sig"
    date_order: str | None = None
    """The letters d, m and y."""
    zone: tzinfo | None = None
    assistants: frozenset[str] = frozenset()
    """The speakers who are not people, in lower case."""


class Turn(NamedTuple):
    """A message to store."""

    place: str
    """Where it is in the file."""
    message: Message
    user: str | None = None
    """Whose it is, according to the file."""
    agent: str | None = None
    expires: datetime | None = None
    derived: bool = False
    """A model wrote it about the user."""


class Skip(NamedTuple):
    """A record that is left out."""

    place: str
    reason: str


Entry = Turn | Skip


@dataclass
class Reading:
    """One pass over a file."""

    hints: Hints
    formats: set[str] = field(default_factory=set)
    mem0_rows: int = 0
    named_speakers: bool = False


def message(**fields: Any) -> Message:
    """Check a message."""
    try:
        return parse(Message, fields, "message")
    except InvalidInputError as error:
        raise RecordError(str(error)) from None


def attempt(place: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Yield a record's entries, and a `Skip` if it turns out to be unreadable."""
    try:
        yield from entries
    except RecordError as error:
        yield Skip(place, str(error))
    except RecursionError:
        yield Skip(place, "it is nested too deeply")


def part(record: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """Return the object under a key, or an empty one."""
    return held if isinstance(held := record.get(key), Mapping) else {}


def parts(record: Mapping[str, Any], key: str) -> list[Any]:
    """Return the list under a key, or an empty one."""
    return held if isinstance(held := record.get(key), list) else []


def label(value: object) -> str | None:
    """Return an id or a name as text, or `None` if it is blank or neither."""
    return (str(value).strip() or None) if type(value) in (str, int) else None


def ancestry(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """Return the path from the root of a tree to a leaf. A cycle ends it."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))

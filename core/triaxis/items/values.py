"""Values as JSON, with a tag on each thing that JSON would change. Reading one never runs code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from triaxis.errors import InvalidInputError, LimitError

_TAG = "$"
_MAX_DEPTH = 100


class _Kind(NamedTuple):
    type: type
    write: Callable[[Any], object]
    read: Callable[[Any], object]


def _write_clock(value: datetime | time) -> object:
    if isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
        return [value.replace(tzinfo=None).isoformat(), value.tzinfo.key, value.fold]
    return [value.isoformat(), None, value.fold]


def _read_clock(kind: type[datetime | time], parts: list[Any]) -> object:
    text, zone, fold = parts
    value = kind.fromisoformat(text)
    return value.replace(tzinfo=ZoneInfo(zone) if zone else value.tzinfo, fold=fold)


# The first that fits is used, so a datetime comes before the date that it also is.
_KINDS = {
    "dict": _Kind(Mapping, lambda value: [[*pair] for pair in value.items()], dict),
    "tuple": _Kind(tuple, list, tuple),
    "set": _Kind(set, list, set),
    "frozenset": _Kind(frozenset, list, frozenset),
    "bytes": _Kind(bytes, lambda value: b64encode(value).decode(), b64decode),
    "datetime": _Kind(datetime, _write_clock, partial(_read_clock, datetime)),
    "date": _Kind(date, date.isoformat, date.fromisoformat),
    "time": _Kind(time, _write_clock, partial(_read_clock, time)),
    "timedelta": _Kind(timedelta, lambda span: [span.days, span.seconds, span.microseconds], lambda s: timedelta(*s)),
    "decimal": _Kind(Decimal, str, Decimal),
    "uuid": _Kind(UUID, str, UUID),
}
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_DECODER = json.JSONDecoder(object_hook=lambda d: _KINDS[d[_TAG][0]].read(d[_TAG][1]) if _TAG in d else d)


def to_bytes(text: str) -> bytes:
    """Encode any string, lone surrogates included."""
    return text.encode(errors="surrogatepass")


def to_text(data: bytes) -> str:
    """Undo `to_bytes`."""
    return data.decode(errors="surrogatepass")


def encode(value: object) -> bytes:
    """Return bytes from which `decode` makes an equal value.

    Raises:
        InvalidInputError: The value holds something that would not come back equal.
    """
    tagged = _tagged(value, _MAX_DEPTH)
    try:
        return to_bytes(_ENCODER.encode(tagged))
    except ValueError:
        raise LimitError("A value holds an integer with more digits than Python will write.") from None


def decode(data: bytes) -> Any:
    """Undo `encode`."""
    return _DECODER.decode(to_text(data))


def whole_text(value: Mapping[str, Any]) -> list[str]:
    """Return a value as one text, with a line for each field."""
    return ["\n".join(_lines(value, ""))]


def _lines(value: object, label: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _lines(inner, f"{label}{key}: ")
            label = ""
    elif isinstance(value, list | tuple | set | frozenset):
        for inner in value:
            yield from _lines(inner, label)
            label = ""
    elif value is not None and not isinstance(value, bytes):
        yield f"{label}{value}"


def _tagged(value: object, room: int) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if not room:
        raise LimitError(f"A value is nested more than {_MAX_DEPTH} deep, or holds itself.")
    if isinstance(value, list):
        return [_tagged(inner, room - 1) for inner in value]
    if isinstance(value, Mapping) and _TAG not in value and all(isinstance(key, str) for key in value):
        return {key: _tagged(inner, room - 1) for key, inner in value.items()}
    for name, kind in _KINDS.items():
        if isinstance(value, kind.type):
            return {_TAG: [name, _tagged(kind.write(value), room - 1)]}
    raise InvalidInputError(
        f"A value cannot hold a {type(value).__name__}. Convert it to JSON's types or one of: {', '.join(_KINDS)}."
    )

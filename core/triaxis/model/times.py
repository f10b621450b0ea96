"""Callers use `datetime`s and ISO strings. The ledger and the arrays use microseconds since 1970, UTC."""

from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone
from typing import Annotated

from pydantic import BeforeValidator

from triaxis.errors import InvalidInputError

When = datetime | date | str
Clock = Callable[[], datetime]

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
NEVER = 2**62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def system_clock() -> datetime:
    """Return the present moment."""
    return datetime.now(UTC)


def moment(value: object, name: str = "the time") -> datetime:
    """Read a caller's time. A naive one is UTC."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise InvalidInputError(f"{name} is not an ISO 8601 date or time: {str(value)[:40]!r}") from None
    if not isinstance(value, date):
        raise InvalidInputError(f"{name} must be a datetime or an ISO 8601 string, not {type(value).__name__}")
    if not MINYEAR < value.year < MAXYEAR:
        raise InvalidInputError(f"{name} is out of range: year {value.year}")
    result = value if isinstance(value, datetime) else datetime.combine(value, time())
    return result if result.tzinfo else result.replace(tzinfo=UTC)


Moment = Annotated[datetime, BeforeValidator(lambda value: moment(value))]


def to_micros(value: datetime) -> int:
    """Convert an aware time for storage."""
    return (value - _EPOCH) // _MICROSECOND


def offset_seconds(value: datetime) -> int:
    """Return an aware time's offset from UTC, which decides what its "yesterday" means."""
    return int((value.utcoffset() or timedelta()).total_seconds())


def from_micros(micros: int, offset: int = 0) -> datetime:
    """Convert a stored time back, at its own offset from UTC in seconds."""
    result = _EPOCH + timedelta(microseconds=micros)
    return result.astimezone(timezone(timedelta(seconds=offset))) if offset else result


def optional_time(micros: int | None, offset: int = 0) -> datetime | None:
    """Convert a stored time that may be absent."""
    return None if micros is None else from_micros(micros, offset)

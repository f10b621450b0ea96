"""Times as files spell them. What could mean two things is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from triaxis_cli.importers.records import FileError, Hints, RecordError

_LONGEST = 100
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(?<![\d:.])(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])")
_UNIT_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
# dateutil reads "GMT+2" as POSIX does, two hours west.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
_SPREADSHEET_DAYS = range(25_569, 73_051)  # 1970 to 2100
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_EPOCH_SECONDS = (1e8, 1e10)
# A spelling that leaves part of the date out comes back differently under each of these.
_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)


def read_time(value: object, hints: Hints, place: str) -> datetime | None:
    """Return a time, or `None` for a blank.

    Raises:
        RecordError: It is no time.
        FileError: It is ambiguous, and so the file's other times may be too.
    """
    if not (text := " ".join(str(value or "").split())):
        return None
    if len(text) <= _LONGEST:
        with suppress(OverflowError, OSError):
            if found := _from_number(text) or _from_text(text, hints, place):
                return found if found.tzinfo else found.replace(tzinfo=hints.zone or UTC)
    raise RecordError("its date cannot be read")


def _from_number(text: str) -> datetime | None:
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return (_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))).replace(tzinfo=None)
    seconds = (number / unit for unit in (1, 1e3, 1e6, 1e9))
    return next((datetime.fromtimestamp(s, UTC) for s in seconds if _EPOCH_SECONDS[0] <= s < _EPOCH_SECONDS[1]), None)


def _from_text(text: str, hints: Hints, place: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _NAMED_OFFSET.sub("", _UNIT_DATE.sub(r"\1-\2-\3 ", text))
    if numeric := _NUMERIC_DATE.search(text):
        if not (day := _settle_order(numeric, hints, place)):
            return None
        text = text.replace(numeric[0], day, 1)

    def zone(name: str | None, offset: int | None) -> object:
        if name and offset is None and hints.zone is None:
            raise _UnknownZoneError
        return (hints.zone or UTC) if offset is None else offset

    try:
        first, second = (parser.parse(text, default=default, tzinfos=zone) for default in _DEFAULTS)  # type: ignore[arg-type]
    except _UnknownZoneError:
        raise FileError(f"{place}: the time zone in {text!r} is ambiguous. Pass --timezone.") from None
    except ValueError:
        return None
    return first if first == second else None


class _UnknownZoneError(Exception):
    """An abbreviation such as CST, which several zones share."""


def _settle_order(numeric: re.Match[str], hints: Hints, place: str) -> str | None:
    """Return an all-number date in ISO 8601, or `None` if it is no date in the order given."""
    orders = ["ymd"] if len(numeric[1]) == 4 else [hints.date_order] if hints.date_order else ["dmy", "mdy"]
    readings = set()
    for order in orders:
        fields = dict(zip(order, map(int, numeric.group(1, 3, 4)), strict=True))
        with suppress(ValueError):
            year = parser.parserinfo().convertyear(fields["y"])
            readings.add(datetime(year, fields["m"], fields["d"], tzinfo=UTC).date().isoformat())
    if len(readings) > 1:
        raise FileError(f"{place}: the date {numeric[0]} is ambiguous. Pass --date-order dmy or --date-order mdy.")
    return readings.pop() if readings else None

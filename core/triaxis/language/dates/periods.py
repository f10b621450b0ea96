"""Reading date expressions in context: tense, offsets from a date, and ranges."""

from datetime import date, datetime, time, timedelta, timezone
from typing import NamedTuple

from triaxis.language.dates.calendar import DAY, Days, resolve, resolve_beside
from triaxis.language.dates.grammar import Mention, context, find_mentions, read

# Characters of context that are read beside an expression. The bound keeps the work linear in the text.
_REACH = 80


class Period(NamedTuple):
    """A stretch of time that a text names.

    Attributes:
        start: Its first moment.
        end: The first moment after it.
        span: Where the expression stands in the text.
    """

    start: datetime
    end: datetime
    span: tuple[int, int]


def find_periods(text: str, anchor: datetime, *, prefer_past: bool = False) -> list[Period]:
    """Return the periods that a text names, in the order of the text.

    Periods are whole days at the anchor's UTC offset, and weeks begin on Monday. Impossible dates, and numeric
    dates whose day and month could be swapped, are left out.

    Args:
        text: English, Chinese or both, in any letter case.
        anchor: When the text was written. It must be aware.
        prefer_past: Read "in July" or "on Friday" as the latest one that has begun, as suits a query. Otherwise
            it is the nearest one, guided by the tense of the sentence.
    """
    text = text.replace("İ", "i").lower()  # the one letter whose lower case is longer, which would move the spans
    mentions, today = find_mentions(text), anchor.date()
    periods: list[Period] = []
    while mentions:
        days, span = _take_last(text, mentions, today, prefer_past)
        # The calendar's first and last days cannot be converted to every other offset.
        if days and date.min < days.start and days.end < date.max:
            midnight = time(tzinfo=timezone(anchor.utcoffset() or timedelta()))
            periods.append(Period(datetime.combine(days.start, midnight), datetime.combine(days.end, midnight), span))
    return periods[::-1]


def _take_last(
    text: str, mentions: list[Mention], today: date, prefer_past: bool
) -> tuple[Days | None, tuple[int, int]]:
    """Remove the last mention, with any before it that it absorbs, and return its days and span."""
    last = mentions.pop()
    tense = -1 if prefer_past else _tense(text, last)
    start, days = last.start, resolve(last.said, today, tense=tense, strict=prefer_past)
    if days and mentions and _joined(text, mentions[-1], last):
        opening = resolve(mentions[-1].said, today, tense=tense, strict=prefer_past)
        if opening and (both := _range(mentions[-1], opening, last, days)):
            start, days = mentions.pop().start, both
    if days and (offset := context(last.language, "offset").search(text, max(start - _REACH, 0), start)):
        start, days = offset.start(), resolve_beside(read(offset, last.language), days)
        while mentions and mentions[-1].end > start:
            mentions.pop()
    return days, (start, last.end)


def _tense(text: str, mention: Mention) -> int:
    """Return the side of today to which the sentence points: by its last cue before the mention, or first after."""
    if not mention.said.floats:
        return 0
    cues = context(mention.language, "tense")
    before = cues.finditer(text, max(mention.start - _REACH, 0), mention.start)
    after = cues.finditer(text, mention.end, mention.end + _REACH)
    for cue in (*list(before)[-1:], next(after, None)):
        if cue and cue.lastgroup != "stop":
            return -1 if cue.lastgroup == "past" else 1
    return 0


def _joined(text: str, first: Mention, last: Mention) -> bool:
    return context(last.language, "range").fullmatch(text, first.end, last.start) is not None


def _range(first: Mention, opening: Days, last: Mention, closing: Days) -> Days | None:
    """Join two ends. One that floats takes its year or week from the other."""
    start: Days | None = opening
    end: Days | None = closing
    if last.said.floats:
        end = resolve(last.said, opening.start, tense=1, strict=True)
    elif first.said.floats:
        start = resolve(first.said, closing.end - DAY, tense=-1, strict=True)
    return Days(start.start, end.end) if start and end and start.start < end.end else None

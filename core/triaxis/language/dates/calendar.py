"""The days that an expression means. Nothing here knows a language."""

from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import MO, relativedelta, weekday

DAY = timedelta(days=1)
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
# Tense is only a hint: a date on the wrong side of today still wins when it is this many times nearer.
_TENSE_WEIGHT = 12


class Days(NamedTuple):
    """The days from `start` up to, but without, `end`."""

    start: date
    end: date


class Expression(NamedTuple):
    """What a date expression says. The tables fill these fields by name."""

    year: int | None = None
    unit: str | None = None  # day, week, month, quarter or year, counted from today
    shift: int | None = None  # -1 for "last" and "ago", 0 for "this", 1 for "next"
    amount: int | None = None  # how many shifts
    slack: int = 0  # units of doubt on either side: "a few days ago"
    rolling: bool = False  # the whole stretch between then and today: "the past 3 days"
    month: int | None = None
    months: int = 1  # 3 for a season
    last_month: int | None = None
    day: int | None = None  # -1 for the last
    last_day: int | None = None
    weekday: int | None = None  # 0 is Monday
    nth: int = 1  # which such weekday in the month
    days: int = 1  # 2 for a weekend
    part: tuple[float, float] | None = None  # shares of the period: "early"
    week: int | None = None  # week of the period, -1 for the last

    @property
    def cycle(self) -> str | None:
        """The unit in which the named days come round again."""
        if self.month is not None:
            return "year"
        if self.day is not None:
            return "month"
        return None if self.weekday is None else "week"

    @property
    def floats(self) -> bool:
        """Whether context must say which occurrence is meant: "in July", "on Friday"."""
        return self.year is None and self.shift is None


def resolve(said: Expression, today: date, *, tense: int = 0, strict: bool = False) -> Days | None:
    """Return the days meant, or None if the calendar has no such days.

    Args:
        said: The expression.
        today: The day on which it was said.
        tense: Where to look for a floating expression: -1 back, 1 ahead, 0 on both sides.
        strict: Never look on the other side.
    """
    try:
        if said.year is not None:
            return _within(said, _unit_around(date(said.year, 1, 1), "year"))
        if said.unit and said.shift is not None:
            return _within(said, _shifted(said, said.unit, said.shift, today))
        if said.shift is not None:
            return _counted(said, said.shift, today)
        return _nearest(_occurrences(said, today), today, tense, strict)
    except (ValueError, OverflowError, IndexError):
        return None


def resolve_beside(said: Expression, other: Days) -> Days | None:
    """Return the days of an offset from other days: "the week before" them, "two days after" them."""
    forward = said.shift == 1
    stretch = said.amount is None and said.unit is not None
    found = resolve(said._replace(rolling=stretch), other.end - DAY if forward else other.start)
    if found and stretch:  # a rolling stretch holds the day that it is counted from
        return Days(other.end, found.end) if forward else Days(found.start, other.start)
    return found


def _unit_around(day: date, unit: str) -> Days:
    start = (
        day
        + {
            "day": relativedelta(),
            "week": relativedelta(weekday=MO(-1)),
            "month": relativedelta(day=1),
            "quarter": relativedelta(month=day.month - (day.month - 1) % 3, day=1),
            "year": relativedelta(month=1, day=1),
        }[unit]
    )
    return Days(start, start + _LENGTHS[unit])


def _shifted(said: Expression, unit: str, shift: int, today: date) -> Days:
    steps = shift * (1 if said.amount is None else said.amount)
    if said.rolling:
        far = today + _LENGTHS[unit] * (steps + shift * said.slack)
        return Days(min(far, today), max(far, today) + DAY)
    first, last = (today + _LENGTHS[unit] * (steps + doubt) for doubt in (-said.slack, said.slack))
    if unit == "week" and said.amount and not said.cycle:  # "two weeks ago" pays no heed to Mondays
        return Days(first - 3 * DAY, last + 4 * DAY)
    return Days(_unit_around(first, unit).start, _unit_around(last, unit).end)


def _within(said: Expression, frame: Days) -> Days:
    """Narrow a year, month or week to the days that the expression names in it."""
    start, end = frame
    if said.month is not None:
        start = start.replace(month=said.month, day=1)
        months = said.months if said.last_month is None else (said.last_month - said.month) % 12 + 1
        end = start + relativedelta(months=months)
    if said.day == -1:
        start = end - DAY
    elif said.day is not None:
        start = start.replace(day=said.day)
        end = start.replace(day=max(said.day, said.last_day or 0)) + DAY
    elif said.weekday is not None:
        start = (start if said.nth > 0 else end - DAY) + relativedelta(weekday=weekday(said.weekday, said.nth))
        end = start + said.days * DAY
    if said.week is not None:
        start = end - 7 * DAY if said.week < 0 else start + (said.week - 1) * 7 * DAY
        end = min(end, start + 7 * DAY)
    elif said.part and (length := (end - start).days) > 2:
        length = 30 if 28 <= length <= 31 else length  # every month's thirds begin on the 1st, 11th and 21st
        low, high = (start + round(share * length) * DAY for share in said.part)
        start, end = low, end if said.part[1] == 1 else high
    return Days(start, end)


def _occurrences(said: Expression, today: date) -> list[Days]:
    """List the occurrences around today, in order."""
    cycle = said.cycle or said.unit or "day"
    reach = 4 if (said.day or 0) > 28 else 2  # 29 February and the 31st skip some turns
    found = []
    for turn in range(-reach, reach + 1):
        with suppress(ValueError, OverflowError):
            found.append(_within(said, _unit_around(today + _LENGTHS[cycle] * turn, cycle)))
    return found


def _counted(said: Expression, shift: int, today: date) -> Days:
    """Resolve "last Friday", "this summer", "two weekends ago"."""
    cycle = said.cycle or "day"
    today += _LENGTHS[cycle] * (shift * ((said.amount or 1) - 1))
    whole = _occurrences(said._replace(part=None, week=None), today)
    if shift < 0:
        chosen = [days for days in whole if days.end <= today][-1]
    elif shift > 0:
        chosen = min(days for days in whole if days.start > today)
    else:
        current = [days for days in whole if days.start <= today < days.end]
        chosen = (current or [days for days in whole if days.start >= _unit_around(today, cycle).start])[0]
    start, end = _within(Expression(part=said.part, week=said.week), chosen)
    doubt = _LENGTHS[cycle] * said.slack
    return Days(start - doubt, end + doubt)


def _nearest(candidates: list[Days], today: date, tense: int, strict: bool) -> Days:
    def distance(days: Days) -> tuple[bool, int]:
        ahead = max((days.start - today).days, 0) + min((days.end - today).days - 1, 0)
        against_tense = ahead * tense < 0
        return against_tense and strict, abs(ahead) * (_TENSE_WEIGHT if against_tense else 1)

    return min(candidates, key=distance)

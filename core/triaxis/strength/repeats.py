"""Finding the episodes that tell of the same thing on different days."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import islice

import numpy as np

from triaxis.arrays import Floats, dots
from triaxis.embedding.profile import EmbedderProfile
from triaxis.language.cues import Trait
from triaxis.language.terms import language_of
from triaxis.ledger.rows import MemoryRow
from triaxis.model.axes import Role
from triaxis.model.times import DAY, from_micros
from triaxis.strength.cues import find_cue, gist
from triaxis.strength.kinds import PAINFUL_VALENCE

_DAYS = 3
_LONGEST = 240
# Between small talk and the life events that happen once, however often they are told.
_LEAST_IMPORTANCE, _MOST_IMPORTANCE = 0.25, 0.9
_NOT_AN_EPISODE = (Trait.QUESTION | Trait.SECOND_PERSON | Trait.PREFERENCE).value
_REPORTS = (Trait.FIRST_PERSON | Trait.TIME).value
# Repeats are this close in meaning, and share this much of the shorter one's terms.
_CLOSE, _SHARED = 0.55, 0.3
# Where the embedder cannot read the language, the terms must do it alone.
_LEAST_TRUST, _SHARED_ALONE = 0.5, 0.6
_NEAREST = 32


def is_episode(row: MemoryRow, now: int) -> bool:
    """Say whether a passage is a user's short, current report of something that could happen again."""
    return (
        row.role == Role.USER
        and not row.traits & _NOT_AN_EPISODE
        and bool(row.traits & _REPORTS)
        and row.length > 1
        and len(row.text) <= _LONGEST
        and _LEAST_IMPORTANCE <= row.importance <= _MOST_IMPORTANCE
        and row.valence > PAINFUL_VALENCE
        and row.valid_to is None
        and (row.expires is None or row.expires > now)
    )


def common_weekday(group: Sequence[MemoryRow]) -> int | None:
    """Return the day of the week on which all these happened, from 0 for Monday. "Last week" names no day."""
    weekday, *others = {_day(row).weekday() for row in group}
    return None if others or any((row.event_end or 0) - (row.event_start or 0) > DAY for row in group) else weekday


class Repeats:
    """Some episodes and their vectors."""

    def __init__(self, rows: Sequence[MemoryRow], vectors: Floats, profile: EmbedderProfile) -> None:
        self._rows, self._vectors, self._profile = rows, vectors, profile
        self._place_of = {row.number: place for place, row in enumerate(rows)}
        self._terms = [set(row.terms.split()) for row in rows]
        self._lowest_floor = min(reading.floor for reading in profile.readings.values())

    def new_groups(self, new: Iterable[MemoryRow], examples: Iterable[MemoryRow]) -> list[list[MemoryRow]]:
        """Return a group, its example first, for each thing that recurs in `new` and is like none of `examples`."""
        is_example = np.zeros(len(self._rows), bool)
        is_example[self._places(examples)] = True
        groups = []
        for place in self._places(new):
            cosines = dots(self._vectors, self._vectors[place])
            if np.count_nonzero(cosines >= _threshold(self._lowest_floor)) < _DAYS:
                continue
            if not self._like(place, cosines * is_example) and (group := self._group(place, cosines)):
                if not self._like(group[0], dots(self._vectors, self._vectors[group[0]]) * is_example):
                    groups.append([self._rows[member] for member in group])
                is_example[group[0]] = True
        return groups

    def _places(self, rows: Iterable[MemoryRow]) -> list[int]:
        return [self._place_of[row.number] for row in rows if row.number in self._place_of]

    def _like(self, place: int, cosines: Floats) -> list[int]:
        """Return the tellings of the same thing by the same speaker in the same scope, the nearest first."""
        row, terms = self._rows[place], self._terms[place]
        reading = self._profile.reading(language_of(row.text))
        least = _SHARED if reading.trust >= _LEAST_TRUST else _SHARED_ALONE
        close = np.flatnonzero(cosines >= _threshold(reading.floor))
        return [
            other
            for other in close[np.argsort(-cosines[close], kind="stable")[:_NEAREST]].tolist()
            if len(terms & self._terms[other]) >= least * min(len(terms), len(self._terms[other]))
            and _scope(self._rows[other]) == _scope(row)
        ]

    def _group(self, place: int, cosines: Floats) -> list[int]:
        by_day: dict[date, int] = {}
        for other in (place, *self._like(place, cosines)):
            by_day.setdefault(_day(self._rows[other]), other)
        group = list(islice(by_day.values(), _DAYS))
        if len(group) < _DAYS or not set.intersection(*(self._terms[member] for member in group)):
            return []
        if any(find_cue("approval", gist(self._rows[member].text)) for member in group):
            return []
        # The shortest telling has the least that was true of one day only.
        return sorted(group, key=lambda member: (len(self._rows[member].text), member))


def _threshold(floor: float) -> float:
    return floor + _CLOSE * (1 - floor)


def _scope(row: MemoryRow) -> tuple[str | None, ...]:
    return row.speaker, row.agent, row.metadata


def _day(row: MemoryRow) -> date:
    """The day that it tells of, so that one event told three times is one event."""
    return from_micros(row.at if row.event_start is None else row.event_start, row.utc_offset).date()

"""Finding, in a batch of new memories, what predictions can be built from or checked against."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection

from triaxis.consolidation.step import Batch
from triaxis.facts.own_words import own_words
from triaxis.ledger.candidates import numbers_around
from triaxis.ledger.claims import FACT
from triaxis.ledger.memories import read_memories
from triaxis.ledger.predictions import read_predictions, whole_messages
from triaxis.ledger.rows import PASSAGE, MemoryRow
from triaxis.model.axes import Origin, Role
from triaxis.model.times import HOUR, NEVER, from_micros, to_micros
from triaxis.predictions.book import MOST_PREDICTIONS
from triaxis.predictions.constraints import Constraint, read_constraints
from triaxis.predictions.forecast import PLAN_GRACE, Forecast
from triaxis.predictions.phrases import read_response
from triaxis.predictions.reading import Kind, Told, is_promising, plan_period, read_circumstance, read_passage

SAME_OCCASION = 12 * HOUR
_REACH = 4


class Sighting(NamedTuple):
    """Something that a user told, with the memories that hold its response and its situation."""

    told: Told
    source: MemoryRow
    cue: MemoryRow
    constraint: Constraint | None = None


class _Plan(NamedTuple):
    ends: int
    terms: frozenset[str]

    def is_named_in(self, row: MemoryRow) -> bool:
        return row.at < self.ends and 2 * len(self.terms.intersection(row.terms.split())) >= len(self.terms)


def find_sightings(batch: Batch) -> list[Sighting]:
    """Return what the users' own words in a batch tell, in order of time."""
    own = [row for row in batch.memories if row.role == Role.USER and row.origin == Origin.STATED]
    if not own:
        return []
    owner, database = batch.head.owner, batch.services.database
    with database.read() as connection:
        constraints = read_constraints(connection, owner, [row.number for row in own if row.kind == FACT])
        forecasts = [Forecast.of(row) for row in read_predictions(connection, owner)]
    found = [
        Sighting(Told(Kind.CONSTRAINT, r.text), r, r, constraints[r.number]) for r in own if r.number in constraints
    ]
    plans = [_plan(forecast.expectation, forecast.due[1]) for forecast in forecasts if forecast.due]
    if told := list(_read([row for row in own if row.kind == PASSAGE], plans)):
        with database.read() as connection:
            found += _with_earlier_situations(connection, owner, list(_in_own_words(connection, owner, told)))
    return sorted(found, key=lambda sighting: (sighting.source.at, sighting.source.number))


def _read(passages: list[MemoryRow], plans: list[_Plan]) -> Iterator[Sighting]:
    """Read the passages that may hold a habit, a plan, or news of an open plan."""
    for row in passages:
        is_news = any(plan.is_named_in(row) for plan in plans)
        if is_news or (row.event_end or -NEVER) > row.at or is_promising(row.text):
            at = from_micros(row.at, row.utc_offset)
            for told in read_passage(row.text, at):
                if told.kind is Kind.PLAN and (period := plan_period(told.response, at)):
                    plans = [plan for plan in plans if plan.ends > row.at][-MOST_PREDICTIONS:]
                    plans.append(_plan(told.response, to_micros(period.end)))
                if told.response in row.text and told.situation in row.text:
                    yield Sighting(told, row, row)


def _plan(text: str, due: int) -> _Plan:
    return _Plan(due + PLAN_GRACE, read_response(text).terms)


def _in_own_words(connection: Connection, owner: int, sightings: list[Sighting]) -> Iterator[Sighting]:
    """A passage may lie within pasted text that an earlier passage of its message introduced."""
    messages = whole_messages(connection, owner, [sighting.source.number for sighting in sightings])
    own_part = cache(own_words)
    for sighting in sightings:
        message = messages.get(sighting.source.number, "")
        if message == sighting.source.text or sighting.told.response in own_part(message):
            yield sighting


def _with_earlier_situations(connection: Connection, owner: int, sightings: list[Sighting]) -> Iterator[Sighting]:
    """Give a deed that is told alone the situation in its speaker's previous message, if that has one."""
    alone = {s.source.number for s in sightings if s.told.kind is Kind.DID and not s.told.situation}
    around = read_memories(connection, owner, list(numbers_around(connection, owner, list(alone), reach=_REACH)))
    previous: dict[int, MemoryRow] = {}
    latest: dict[tuple[str, str | None, str | None], MemoryRow] = {}
    for row in around:
        if row.role == Role.USER and row.kind == PASSAGE:
            before = latest.get(voice := (row.session, row.speaker, row.agent))
            is_near = before and (row.position or 0) - (before.position or 0) <= _REACH
            if before and is_near and row.number != before.number + 1 and 0 <= row.at - before.at <= SAME_OCCASION:
                previous[row.number] = before
            latest[voice] = row
    for sighting in sightings:
        cue = previous.pop(sighting.source.number, None) if sighting.source.number in alone else None
        if cue and not sighting.told.situation and (situation := read_circumstance(cue.text)) in cue.text and situation:
            yield Sighting(sighting.told._replace(situation=situation), sighting.source, cue)
        else:
            yield sighting

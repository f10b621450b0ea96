"""A user's episodes, grouped into habits, and what each habit leads one to expect."""

from bisect import insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import Floats
from triaxis.ledger.memories import read_memories
from triaxis.ledger.predictions import CheckRow, EpisodeRow, read_checks, read_episodes
from triaxis.ledger.rows import MemoryRow
from triaxis.model.predictions import Basis
from triaxis.model.times import NEVER, from_micros, to_micros
from triaxis.predictions.belief import Sign, chances, track_record
from triaxis.predictions.constraints import Constraint, read_constraints
from triaxis.predictions.forecast import Forecast
from triaxis.predictions.phrases import stored_situation
from triaxis.predictions.reading import Kind, plan_period

VECTOR_TYPE = "<f2"
WORTH_KEEPING = 0.35
"""The confidence that a prediction needs to be made, or to replace another."""

_REPEATS = 2
_PLAN_CONFIDENCE = 0.75
_CONSTRAINT_CONFIDENCE = 0.95
_REPORTS_KEPT = 40


@dataclass(eq=False)
class Episode:
    """A stored episode, with the memories that hold its words."""

    row: EpisodeRow
    source: MemoryRow
    cue: MemoryRow
    constraint: Constraint | None = None

    @property
    def situation(self) -> str:
        """The situation's words, or "" if it was known only from a served prediction."""
        return self.cue.text[self.row.cue_start : self.row.cue_stop]

    @property
    def response(self) -> str:
        """The response's words."""
        return self.source.text[self.row.start : self.row.stop]

    @property
    def expires(self) -> int:
        """When the first of its memories expires."""
        return min(self.source.expires or NEVER, self.cue.expires or NEVER)

    def stands(self, present: int) -> bool:
        """Tell whether its memories are neither superseded nor expired."""
        return self.source.valid_to is None and self.cue.valid_to is None and self.expires > present

    def vectors(self, generation: str) -> tuple[Floats | None, Floats | None]:
        """Return the situation's and the response's vectors, if this embedder made them."""
        if self.row.vectors is None or self.row.generation != generation:
            return None, None
        situation, response = np.frombuffer(self.row.vectors, VECTOR_TYPE).astype(np.float32).reshape(2, -1)
        return situation, response


class Outlook(NamedTuple):
    """What a habit leads one to expect."""

    forecast: Forecast
    confidence: float
    evidence: list[Episode]
    quoted: Episode
    established: bool
    """Whether it rests on more than one telling of one event."""

    @property
    def id(self) -> str:
        """An id that is the same before and after a tentative prediction is kept."""
        first = self.evidence[0]
        return blake2b(f"{first.source.id} {first.row.start}".encode(), digest_size=14).hexdigest()[:27]


@dataclass(eq=False)
class Habit:
    """One speaker's episodes in one situation. A plan or a constraint is a habit of its own."""

    key: int
    episodes: list[Episode] = field(default_factory=list)
    """Oldest first."""
    checks: list[CheckRow] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """The kind of its earliest episode."""
        return self.episodes[0].row.kind

    @property
    def is_routine(self) -> bool:
        """Whether it is neither a plan nor a constraint."""
        return self.kind in (Kind.DID, Kind.RULE)

    def is_of(self, memory: MemoryRow) -> bool:
        """Tell whether a memory has this habit's speaker and agent. Habits never mix these."""
        first = self.episodes[0].source
        return (first.speaker, first.agent) == (memory.speaker, memory.agent)

    def add(self, episode: Episode) -> None:
        """Put an episode in its place in time, unless the habit has it."""
        if all(other.row[:3] != episode.row[:3] for other in self.episodes):
            insort(self.episodes, episode, key=_in_time)

    def outlook(self, present: int, held: Forecast | None = None) -> Outlook | None:
        """Return the likeliest response, in the words of the `held` forecast while those still stand."""
        standing = [episode for episode in self.episodes if episode.stands(present)]
        if not standing:
            return None
        if self.kind == Kind.PLAN:
            return self._plan(standing)
        return self._constraint(standing) if self.kind == Kind.CONSTRAINT else self._usual(standing, held)

    def _usual(self, standing: list[Episode], held: Forecast | None) -> Outlook | None:
        ended = {episode.row.response: episode.source.at for episode in standing if episode.row.kind == Kind.QUIT}
        told = [e for e in standing if e.source.at > ended.get(e.row.response, -NEVER)]
        reports = [c for c in self.checks if c.source is None and c.at > ended.get(c.response, -NEVER)]
        events = [(e.source.at, e.row.response, Sign.STATED if e.row.kind == Kind.RULE else Sign.SEEN) for e in told]
        events += [(c.at, c.response, Sign.SEEN if c.happened else Sign.MISSED) for c in reports[-_REPORTS_KEPT:]]
        events.sort(key=lambda event: event[0])
        support: Counter[int] = Counter()
        for _, response, sign in events:
            support[response] += {Sign.STATED: _REPEATS, Sign.SEEN: 1, Sign.MISSED: 0}[sign]
        worded = list(dict.fromkeys(episode.row.response for episode in reversed(told) if episode.situation))
        if not worded:
            return None
        rivals = [response for response in worded if support[response] >= _REPEATS] or worded[:1]
        odds = chances([event[1:] for event in events], rivals)
        best = max(rivals, key=odds.__getitem__)
        if held and held.response in odds and odds[best] < WORTH_KEEPING:
            best = held.response
        evidence = [episode for episode in told if episode.row.response == best]
        quoted = _wording(evidence, held)
        forecast = Forecast(
            basis=Basis.STATEMENT if quoted.row.kind == Kind.RULE else Basis.EPISODES,
            situation=quoted.situation,
            expectation=quoted.response,
            confirmed_at=max(at for at, response, sign in events if response == best and sign is not Sign.MISSED),
            **self._grounds(quoted, evidence),
        )
        # Two tellings may be of one event, unless it is of a kind that comes round often.
        recurs = any(e.row.kind == Kind.RULE or stored_situation(e.situation).concepts for e in evidence)
        is_confirmed = any(check.happened and check.response == best for check in reports)
        return Outlook(
            forecast, odds[best], evidence, quoted, support[best] >= _REPEATS + (not (recurs or is_confirmed))
        )

    def _plan(self, standing: list[Episode]) -> Outlook | None:
        plan = standing[0]
        period = plan_period(plan.response, from_micros(plan.source.at, plan.source.utc_offset))
        is_settled = any(e.row.kind != Kind.PLAN for e in standing) or any(c.source is None for c in self.checks)
        if is_settled or period is None:
            return None
        days = dict.fromkeys(f"{day:%Y-%m-%d}" for day in (period.start, period.end - timedelta(days=1)))
        forecast = Forecast(
            basis=Basis.PLAN,
            situation=" – ".join(days),
            expectation=plan.response,
            confirmed_at=standing[-1].source.at,
            due=(to_micros(period.start), to_micros(period.end)),
            **self._grounds(plan, standing),
        )
        return Outlook(forecast, track_record(_PLAN_CONFIDENCE, [True] * (len(standing) - 1)), standing, plan, True)

    def _constraint(self, standing: list[Episode]) -> Outlook | None:
        fact = standing[0]
        if not (words := fact.constraint):
            return None
        forecast = Forecast(
            basis=Basis.CONSTRAINT,
            situation=words[0],
            expectation=words[1],
            confirmed_at=fact.source.at,
            **self._grounds(fact, standing),
        )
        confidence = track_record(_CONSTRAINT_CONFIDENCE, (check.happened for check in self.checks))
        return Outlook(forecast, confidence, standing, fact, True)

    def _grounds(self, quoted: Episode, evidence: list[Episode]) -> dict[str, Any]:
        numbers = sorted({number for episode in evidence for number in (episode.row.number, episode.row.cue)})
        return {"habit": self.key, "response": quoted.row.response, "quoted": quoted.row.number, "evidence": numbers}


def _wording(evidence: list[Episode], held: Forecast | None) -> Episode:
    """A rule says it best. Otherwise the shortest telling has the least that was true of one day only."""
    worded = [episode for episode in evidence if episode.situation]
    kept = [e for e in worded if held and (e.row.number, e.response) == (held.quoted, held.expectation)]
    return min(kept or worded, key=lambda e: (e.row.kind != Kind.RULE, len(e.situation) + len(e.response)))


def _in_time(episode: Episode) -> tuple[int, int, int]:
    return episode.source.at, episode.row.number, episode.row.start


def load_habits(connection: Connection, owner: int, keys: Sequence[int] | None = None) -> dict[int, Habit]:
    """Read some or all of an owner's habits."""
    rows = read_episodes(connection, owner, keys)
    numbers = sorted({number for row in rows for number in (row.number, row.cue)})
    memories = {memory.number: memory for memory in read_memories(connection, owner, numbers)}
    constraints = read_constraints(connection, owner, [row.number for row in rows if row.kind == Kind.CONSTRAINT])
    episodes = [
        Episode(row, memories[row.number], memories[row.cue], constraints.get(row.number))
        for row in rows
        if {row.number, row.cue} <= memories.keys()
    ]
    habits: dict[int, Habit] = {}
    for episode in sorted(episodes, key=_in_time):
        habits.setdefault(episode.row.habit, Habit(episode.row.habit)).episodes.append(episode)
    for check in read_checks(connection, owner, list(habits)):
        habits[check.habit].checks.append(check)
    return habits

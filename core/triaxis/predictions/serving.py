"""An owner's predictions, ready to be matched against a situation."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from triaxis.arrays import Floats, Mask
from triaxis.embedding.profile import Reading
from triaxis.embedding.service import stored_profile
from triaxis.ledger.memories import read_sources
from triaxis.ledger.owners import Head
from triaxis.ledger.predictions import read_predictions
from triaxis.ledger.rows import Change, MemoryRow
from triaxis.model.predictions import Basis, Check, Prediction
from triaxis.model.times import DAY, NEVER, from_micros
from triaxis.predictions.forecast import Forecast
from triaxis.predictions.habits import Habit, load_habits
from triaxis.predictions.phrases import Phrase, PhraseIndex, is_readable, read_situation, stored_situation
from triaxis.recall.working_set import Overlay, WorkingSet

_HISTORY = 200
_CHECKS_SHOWN = 20
LONGEST_SITUATION = 600


class Situation(NamedTuple):
    """What predictions are asked for."""

    phrase: Phrase
    vector: Floats | None
    floor: float
    periods: Sequence[tuple[int, int]]

    @classmethod
    def read(
        cls, text: str, embedded: tuple[Floats, Reading] | None, periods: Sequence[tuple[int, int]]
    ) -> "Situation":
        """Read the end of a text, which is where a long message comes to its point."""
        phrase = read_situation(text[-LONGEST_SITUATION:])
        if embedded and is_readable(embedded[1]):
            return cls(phrase, embedded[0], embedded[1].floor, periods)
        return cls(phrase, None, 0.0, periods)


class _Held(NamedTuple):
    row: MemoryRow
    forecast: Forecast
    shown: Prediction
    told_at: dict[str, int]
    """When each message of the evidence was sent."""
    ends: int


class PredictionIndex(Overlay):
    """The predictions of a working set, indexed by every wording of their situations."""

    listens = frozenset({Change.CHECKED, Change.UPDATED})

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self._clear()

    @classmethod
    def alone(cls, connection: Connection, head: Head) -> "PredictionIndex":
        """Read an owner's predictions into a working set of their own."""
        memories = WorkingSet(head)
        memories.load(connection, [row.number for row in read_predictions(connection, head.owner, history=_HISTORY)])
        index = cls(memories)
        index.update(connection, None)
        return index

    def __bool__(self) -> bool:
        return bool(self._held)

    @property
    def nbytes(self) -> int:
        return 2 * self._situations.vectors.nbytes + 4000 * len(self._held)

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        if numbers is not None and 0 not in numbers and self._watched.isdisjoint(numbers):
            return
        owner, profile = self.memories.head.owner, stored_profile(connection)
        rows = [r for r in read_predictions(connection, owner, history=_HISTORY) if r.number in self.memories.row_of]
        forecasts = [Forecast.of(row) for row in rows]
        habits = load_habits(connection, owner, sorted({forecast.habit for forecast in forecasts}))
        evidence = sorted({number for forecast in forecasts for number in forecast.evidence})
        sources = read_sources(connection, owner, evidence)
        self._clear()
        self._watched.update(evidence)
        for row, forecast in zip(rows, forecasts, strict=True):
            habit = habits.get(forecast.habit)
            told = (
                [m for e in habit.episodes for m in (e.cue, e.source) if m.number in forecast.evidence] if habit else []
            )
            # An edited source ends its prediction at once, without waiting for consolidation.
            ended = [
                m.valid_to for m in (row, *told) if m.valid_to is not None and m.number in (row.number, forecast.quoted)
            ]
            told_at = {source.id: memory.at for memory in told for source in sources.get(memory.number, ())}
            if habit and told:
                shown = shown_as(row.id, forecast, row, habit, list(told_at))
                self._held[habit.key].append(_Held(row, forecast, shown, told_at, min(ended, default=NEVER)))
        for key, (first, *_) in self._held.items():
            self._index(habits[key], first.forecast, profile.generation if profile else "")

    def matching(
        self, situation: Situation, *, now: int, as_of: int | None = None, visible: Mask | None = None
    ) -> list[Prediction]:
        """Return the predictions for a situation: the best fit first, and of those that fit alike the surest."""
        fits = self._situations.search(situation.phrase, situation.vector, situation.floor)
        for name in situation.phrase.concepts:
            fits |= dict.fromkeys(self._occasions.get(name, ()), 1.0)
        for start, end in situation.periods:
            fits |= {key: 1.0 for key, due in self._due.items() if start < due[1] and due[0] < end}
        moment = now if as_of is None else as_of
        found = []
        for key, fit in fits.items():
            for held in self._held[key]:
                in_force = held.ends == NEVER if as_of is None else held.row.at <= as_of < held.ends
                is_over = held.forecast.due is not None and moment >= held.forecast.due[1] + DAY
                if in_force and not is_over and (visible is None or visible[self.memories.row_of[held.row.number]]):
                    found.append((min(fit, 1.0), _as_it_stood(held, moment, as_of)))
        found.sort(key=lambda pair: -(pair[0] + pair[1].confidence / 2))
        return [prediction for _, prediction in found]

    def _clear(self) -> None:
        self._held: defaultdict[int, list[_Held]] = defaultdict(list)
        self._situations: PhraseIndex[int] = PhraseIndex()
        self._occasions: defaultdict[str, list[int]] = defaultdict(list)
        self._due: dict[int, tuple[int, int]] = {}
        self._watched: set[int] = set()

    def _index(self, habit: Habit, forecast: Forecast, generation: str) -> None:
        if forecast.basis is Basis.CONSTRAINT:
            for name in stored_situation(forecast.situation).concepts:
                self._occasions[name].append(habit.key)
        if forecast.due:
            self._due[habit.key] = forecast.due
        if forecast.basis in (Basis.PLAN, Basis.CONSTRAINT):
            subject = stored_situation(forecast.expectation)._replace(concepts=frozenset(), negated=False, outcome=0)
            self._situations.add(subject, None, habit.key)
        else:
            index_situations(self._situations, habit, generation)


def index_situations(index: PhraseIndex[int], habit: Habit, generation: str) -> None:
    """Add each wording of a habit's situation to an index."""
    for text, episode in {e.situation: e for e in habit.episodes if e.situation and e.cue.valid_to is None}.items():
        index.add(stored_situation(text), episode.vectors(generation)[0], habit.key)


def shown_as(id: str, forecast: Forecast, row: MemoryRow, habit: Habit, message_ids: list[str]) -> Prediction:
    """Return a forecast as callers see it, with the time, speaker and confidence of `row`."""
    checks = [check for check in habit.checks if check.prediction == id][-_CHECKS_SHOWN:]
    return Prediction(
        id=id,
        situation=forecast.situation,
        expectation=forecast.expectation,
        confidence=row.confidence,
        message_ids=message_ids,
        at=from_micros(row.at, row.utc_offset),
        basis=forecast.basis,
        speaker=row.speaker,
        checks=[
            Check(at=from_micros(c.at), confidence=c.confidence, happened=c.happened, reported=c.source is None)
            for c in checks
        ],
    )


def _as_it_stood(held: _Held, moment: int, as_of: int | None) -> Prediction:
    shown, then = held.shown, from_micros(moment)
    confidence = held.forecast.confidence_at(shown.confidence, moment)
    if as_of is None:
        return shown.model_copy(update={"confidence": confidence})
    return shown.model_copy(
        update={
            "confidence": next((check.confidence for check in shown.checks if check.at > then), confidence),
            "checks": [check for check in shown.checks if check.at <= then],
            "message_ids": [id for id, at in held.told_at.items() if at <= as_of],
        }
    )

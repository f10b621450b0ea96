"""One owner's habits and predictions while a step works on them, and the writes that result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from triaxis.consolidation.step import Batch
from triaxis.ledger import predictions as ledger
from triaxis.ledger.memories import find_memory, read_memories
from triaxis.ledger.predictions import PREDICTION, CheckRow, EpisodeRow
from triaxis.ledger.rows import Change, MemoryRow, Relation, new_id, read_json
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin, Tense
from triaxis.model.predictions import Basis
from triaxis.model.times import NEVER, from_micros, to_micros
from triaxis.predictions.forecast import Forecast
from triaxis.predictions.habits import WORTH_KEEPING, Episode, Habit, Outlook, load_habits
from triaxis.predictions.reading import Kind
from triaxis.write.analysis import analyse

MOST_PREDICTIONS = 200
MOST_EPISODES = 1000
_EPISODES_PER_HABIT = 40
_FADED = 0.1
_DEEPEST = 3
_MUTABLE = ("confidence", "surprise", "valid_to", "expires", "session", "metadata", "details")


@dataclass(eq=False)
class _Entry:
    """A prediction as it will be written. A new one has the number 0 until then."""

    row: MemoryRow
    forecast: Forecast
    stored: MemoryRow | None = None
    replaces: "_Entry | None" = field(default=None, repr=False)


class Book:
    """Keeps each habit's one prediction in step with its episodes. Nothing is written until `commit`."""

    def __init__(self, batch: Batch, keys: Sequence[int] | None = None) -> None:
        self._counts = batch.counts
        self._owner = batch.head.owner
        self._database = batch.services.database
        self.present = to_micros(batch.services.clock())
        with self._database.snapshot() as connection:
            self.habits = load_habits(connection, self._owner, keys)
            rows = ledger.read_predictions(connection, self._owner)
        self._entries = [_Entry(row, Forecast.of(row), row) for row in rows]
        self._live = {entry.forecast.habit: entry for entry in self._entries}
        self._stored = self._episode_rows()
        self._checks: list[CheckRow] = []
        self._surprises: dict[int, float] = {}

    def held(self, key: int) -> tuple[MemoryRow, Forecast] | None:
        """Return the prediction in force for a habit."""
        return (entry.row, entry.forecast) if (entry := self._live.get(key)) else None

    def record(self, episode: Episode) -> None:
        """Test the habit's prediction against an episode, and then learn from it."""
        habit = self.habits.setdefault(episode.row.habit, Habit(episode.row.habit))
        entry = self._live.get(habit.key)
        if entry and episode.stands(self.present) and episode.source.at >= entry.row.at:
            if episode.row.kind == Kind.DID:
                self._check(habit, entry, episode, happened=episode.row.response == entry.forecast.response)
            elif episode.row.kind == Kind.QUIT and entry.forecast.basis is Basis.PLAN:
                self._check(habit, entry, episode, happened=False)
        habit.add(episode)
        while len(habit.episodes) > _EPISODES_PER_HABIT:
            habit.episodes.remove(next(e for e in habit.episodes if not entry or e.row.number != entry.forecast.quoted))
        self._counts["episodes"] += 1
        self.settle(habit.key, episode.source.at)

    def settle(self, key: int, at: int) -> None:
        """Make, update, revise or retire a habit's prediction."""
        habit, entry = self.habits.get(key), self._live.get(key)
        outlook = habit.outlook(self.present, entry.forecast if entry else None) if habit else None
        if habit is None or outlook is None or not outlook.established:
            self._retire(key, at)
        elif entry and (entry.forecast.quoted, entry.forecast.response) == (
            outlook.forecast.quoted,
            outlook.forecast.response,
        ):
            errors = [abs(check.happened - check.confidence) for check in habit.checks[-1:]]
            entry.row = entry.row._replace(**_standing(outlook), surprise=errors[0] if errors else 0.0)
            entry.forecast = outlook.forecast
        else:
            self._retire(key, at)
            if outlook.confidence >= WORTH_KEEPING:
                self._live[key] = _Entry(self._new_row(outlook, entry), outlook.forecast, replaces=entry)
                self._entries.append(self._live[key])
                self._counts["revised" if entry else "made"] += 1

    def prune(self, now: int) -> None:
        """Let go of habits that have faded or lapsed, and keep within the bounds, the weakest and oldest first."""
        now = min(now, self.present)
        strength = {key: e.forecast.confidence_at(e.row.confidence, now) for key, e in self._live.items()}
        for rank, key in enumerate(sorted(strength, key=lambda key: (-strength[key], -key))):
            if rank >= MOST_PREDICTIONS or strength[key] < _FADED * self._live[key].row.confidence:
                self._drop(key, now)
        excess = sum(len(habit.episodes) for habit in self.habits.values()) - MOST_EPISODES
        for habit in sorted(self.habits.values(), key=lambda h: (h.key in self._live, h.episodes[-1].source.at)):
            if excess > 0 and (habit.kind != Kind.CONSTRAINT or habit.key not in self._live):
                excess -= len(habit.episodes)
                self._drop(habit.key, now)

    def commit(self, writer: Writer) -> None:
        """Write what changed."""
        episodes = self._episode_rows()
        ledger.replace_episodes(writer, list(self._stored - episodes), list(episodes - self._stored))
        for check in self._checks:
            ledger.add_check(writer, check)
        # An import can make a prediction and outlive it in one batch. That one is not worth a row.
        changed = [e for e in self._entries if e.row != e.stored and (e.stored or e.forecast.habit in self.habits)]
        updates = {e.row.number: {name: getattr(e.row, name) for name in _MUTABLE} for e in changed if e.stored}
        for entry in changed:
            if entry.stored is None:
                entry.row = entry.row._replace(number=writer.next_number())
                writer.add(entry.row, sources=[])
                if entry.replaces:
                    writer.link(entry.row.number, Relation.SUPERSEDES, entry.replaces.row.number)
            if entry.stored is None or Forecast.of(entry.stored).evidence != entry.forecast.evidence:
                ledger.set_evidence(writer, entry.row.number, entry.forecast.evidence)
        writer.update(updates)
        surprising = read_memories(writer.connection, writer.owner, list(self._surprises))
        writer.update({m.number: {"surprise": s} for m in surprising if (s := self._surprises[m.number]) > m.surprise})
        if changed or any(row.habit in self._live for row in episodes - self._stored):
            writer.log(Change.CHECKED, [0])

    def _episode_rows(self) -> set[EpisodeRow]:
        return {episode.row for habit in self.habits.values() for episode in habit.episodes}

    def _check(self, habit: Habit, entry: _Entry, episode: Episode, *, happened: bool) -> None:
        source = episode.source
        confidence = entry.forecast.confidence_at(entry.row.confidence, source.at)
        check = CheckRow(
            habit.key, entry.forecast.response, entry.row.id, source.number, source.at, confidence, happened
        )
        habit.checks.append(check)
        self._checks.append(check)
        if not happened:
            self._surprises[source.number] = confidence
        self._counts["confirmed" if happened else "contradicted"] += 1

    def _drop(self, key: int, at: int) -> None:
        self.habits.pop(key, None)
        self._retire(key, at)

    def _retire(self, key: int, at: int) -> None:
        if entry := self._live.pop(key, None):
            entry.row = entry.row._replace(valid_to=max(at, entry.row.at))

    def _new_row(self, outlook: Outlook, replaced: _Entry | None) -> MemoryRow:
        forecast, source = outlook.forecast, outlook.quoted.source
        at = max(forecast.confirmed_at, replaced.row.valid_to or 0 if replaced else -NEVER)
        with self._database.read() as connection:
            is_taken = find_memory(connection, self._owner, outlook.id) is not None
        is_taken |= any(entry.row.id == outlook.id for entry in self._entries)
        scope: dict[str, Any] = source.scope() | _standing(outlook) | {"at": at, "recorded_at": self.present}
        return MemoryRow(
            number=0,
            id=new_id() if is_taken else outlook.id,
            kind=PREDICTION,
            layer=Layer.SEMANTIC,
            tense=Tense.PROSPECTIVE,
            origin=Origin.DERIVED,
            depth=min(source.depth + 1, _DEEPEST),
            **scope,
            **analyse(
                f"{forecast.situation} → {forecast.expectation}", from_micros(source.at, source.utc_offset)
            )._asdict(),
        )


def _standing(outlook: Outlook) -> dict[str, Any]:
    """A prediction has only the scope that all its evidence shares, so a filter never admits it for a part."""
    sources = [memory for episode in outlook.evidence for memory in (episode.source, episode.cue)]
    first, *others = (read_json(metadata) for metadata in dict.fromkeys(source.metadata for source in sources))
    shared = {key: value for key, value in first.items() if all(key in o and o[key] == value for o in others)}
    expires = min(episode.expires for episode in outlook.evidence)
    return {
        "confidence": outlook.confidence,
        "details": outlook.forecast.model_dump_json(),
        "expires": None if expires == NEVER else expires,
        "session": sources[0].session if len({source.session for source in sources}) == 1 else "",
        "metadata": orjson.dumps(shared).decode() if shared else None,
    }

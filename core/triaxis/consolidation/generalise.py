"""Turn an episode that keeps recurring into a generalisation in the semantic layer."""

from collections.abc import Sequence
from typing import Any

import orjson

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.ledger.memories import read_memories, read_sources
from triaxis.ledger.rows import PASSAGE, Change, MemoryRow, Relation, new_id, read_json
from triaxis.ledger.strength import latest_of_kind
from triaxis.ledger.vectors import read_vectors
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin
from triaxis.model.times import from_micros, to_micros
from triaxis.strength.kinds import GENERALISATION
from triaxis.strength.repeats import Repeats, common_weekday, is_episode
from triaxis.strength.wording import wording_for
from triaxis.write.analysis import analyse

# How far back repeats and earlier generalisations are looked for, which bounds the cost of a batch.
_PASSAGES, _GENERALISATIONS = 1000, 500
_CONFIDENCE = 0.7


class Generalise(Step):
    """Finds what a user told of on three different days. It quotes one telling and cites those three, never more."""

    order = 35
    listens = frozenset({Change.EMBEDDED})
    batch_size = 512
    patience = 16

    def run(self, batch: Batch) -> Commit | None:
        if not (passages := [row for row in batch.memories if row.kind == PASSAGE]):
            return None
        owner, now = batch.head.owner, to_micros(self.services.clock())
        with self.services.database.read() as connection:
            made = latest_of_kind(connection, owner, GENERALISATION, limit=_GENERALISATIONS)
            standing = {read_json(row.details)["example"]: row.number for row in made if _stands(row, now)}
            examples = read_memories(connection, owner, list(standing))
        outdated = {standing[row.number]: {"valid_to": row.valid_to} for row in examples if row.valid_to is not None}
        new = [row for row in passages if is_episode(row, now)]
        groups = self._recurring(owner, new, [row for row in examples if row.valid_to is None], now) if new else []
        batch.counts["generalisations"] = len(groups)

        def commit(writer: Writer) -> None:
            writer.update(outdated)
            for group in groups:
                _write(writer, group, now)

        return commit

    def _recurring(
        self, owner: int, new: list[MemoryRow], examples: list[MemoryRow], now: int
    ) -> list[list[MemoryRow]]:
        with self.services.database.read() as connection:
            earlier = latest_of_kind(connection, owner, PASSAGE, limit=_PASSAGES, before=new[0].number)
            known = {row.number: row for row in (*examples, *new, *(row for row in earlier if is_episode(row, now)))}
            numbers, vectors = read_vectors(connection, owner, list(known))
        if not len(numbers):
            return []
        repeats = Repeats([known[number] for number in numbers.tolist()], vectors, self.services.embeddings.profile())
        return repeats.new_groups(new, examples)


def _stands(row: MemoryRow, now: int) -> bool:
    return row.valid_to is None and (row.expires is None or row.expires > now)


def _write(writer: Writer, group: Sequence[MemoryRow], now: int) -> None:
    example, latest = group[0], max(group, key=lambda row: row.at)
    wording = wording_for(example.text)
    if (weekday := common_weekday(group)) is None:
        text = wording["recurs"].format(example=example.text)
    else:
        text = wording["recurs_weekly"].format(example=example.text, weekday=wording["weekdays"][weekday])
    # The example's "yesterday" is not the date of the generalisation.
    analysis = analyse(text, from_micros(latest.at))._replace(event_start=None, event_end=None)
    expires = min((row.expires for row in group if row.expires is not None), default=None)
    times: dict[str, Any] = {"at": latest.at, "utc_offset": latest.utc_offset, "recorded_at": now, "expires": expires}
    generalisation = MemoryRow(
        number=writer.next_number(),
        id=new_id(),
        kind=GENERALISATION,
        layer=Layer.SEMANTIC,
        origin=Origin.DERIVED,
        depth=1,
        confidence=_CONFIDENCE,
        details=orjson.dumps({"example": example.number}).decode(),
        **(example.scope() | times),
        **analysis._asdict(),
    )
    sources = read_sources(writer.connection, writer.owner, [row.number for row in group])
    writer.add(generalisation, sources={source.number for each in sources.values() for source in each})
    for row in group:
        writer.link(generalisation.number, Relation.DERIVED, row.number)

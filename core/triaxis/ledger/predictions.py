"""Reading and writing predictions' episodes, checks and servings."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, tuple_

from triaxis.ledger.database import in_chunks
from triaxis.ledger.locks import lock_owner
from triaxis.ledger.memories import MEMORY_ROWS, OwnerQuery, read_sources
from triaxis.ledger.rows import MemoryRow, Relation
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.ledger.schema.predictions import episodes, prediction_checks, prediction_servings
from triaxis.ledger.writer import Writer

PREDICTION = "prediction"
"""The kind of a memory that is a prediction."""


class EpisodeRow(NamedTuple):
    """A row of `episodes`."""

    habit: int
    number: int
    start: int
    stop: int
    response: int
    kind: str
    cue: int
    cue_start: int
    cue_stop: int
    generation: str
    vectors: bytes | None


class CheckRow(NamedTuple):
    """A row of `prediction_checks`."""

    habit: int
    response: int
    prediction: str
    source: int | None
    at: int
    confidence: float
    happened: bool


_episodes = OwnerQuery(select(*(episodes.c[name] for name in EpisodeRow._fields)), episodes.c.owner, episodes.c.habit)
_checks = OwnerQuery(
    select(*(prediction_checks.c[name] for name in CheckRow._fields)).order_by(
        prediction_checks.c.at, prediction_checks.c.sequence
    ),
    prediction_checks.c.owner,
    prediction_checks.c.habit,
)
_links = OwnerQuery(select(episodes.c.habit, episodes.c.number, episodes.c.cue), episodes.c.owner, episodes.c.habit)
_parents = OwnerQuery(
    select(lineage.c.child, lineage.c.parent).where(lineage.c.relation == Relation.SOURCE),
    lineage.c.owner,
    lineage.c.child,
)


def read_episodes(connection: Connection, owner: int, habits: Sequence[int] | None = None) -> list[EpisodeRow]:
    """Return the episodes of some or all habits."""
    return list(map(EpisodeRow._make, _episodes(connection, owner, habits)))


def read_checks(connection: Connection, owner: int, habits: Sequence[int] | None = None) -> list[CheckRow]:
    """Return the checks of some or all habits, each habit's oldest first."""
    return list(map(CheckRow._make, _checks(connection, owner, habits)))


def read_predictions(connection: Connection, owner: int, *, history: int = 0) -> list[MemoryRow]:
    """Return the predictions in force, and as many of the latest retired ones as `history` says."""
    rows = MEMORY_ROWS.where(memories.c.owner == owner, memories.c.kind == PREDICTION)
    found = list(connection.execute(rows.where(memories.c.valid_to.is_(None))))
    if history:
        retired = rows.where(memories.c.valid_to.is_not(None)).order_by(memories.c.number.desc())
        found += connection.execute(retired.limit(history))
    return sorted(map(MemoryRow._make, found))


def habits_resting_on(connection: Connection, owner: int, numbers: Collection[int]) -> set[int]:
    """Return the habits with an episode in any of these memories."""
    return {habit for habit, number, cue in _links(connection, owner, None) if number in numbers or cue in numbers}


def whole_messages(connection: Connection, owner: int, passages: Sequence[int]) -> dict[int, str]:
    """Return the text of each passage's message. Passages of one message share one string."""
    parents = {row.child: row.parent for row in _parents(connection, owner, passages)}
    texts: dict[int, str] = {}
    for chunk in in_chunks(sorted(set(parents.values()))):
        wanted = select(messages.c.number, messages.c.text).where(
            messages.c.owner == owner, messages.c.number.in_(chunk)
        )
        texts |= {row.number: row.text for row in connection.execute(wanted)}
    return {child: texts[parent] for child, parent in parents.items()}


def replace_episodes(writer: Writer, removed: Sequence[EpisodeRow], added: Sequence[EpisodeRow]) -> None:
    """Delete some episodes and store others."""
    key = tuple_(episodes.c.habit, episodes.c.number, episodes.c.start)
    for chunk in in_chunks([row[:3] for row in removed]):
        writer.connection.execute(delete(episodes).where(episodes.c.owner == writer.owner, key.in_(chunk)))
    for row in added:
        writer.insert(episodes, row._asdict())


def add_check(writer: Writer, check: CheckRow) -> None:
    """Append to the log of checks."""
    writer.insert(prediction_checks, {"sequence": writer.next_number(), **check._asdict()})


def set_evidence(writer: Writer, prediction: int, evidence: Sequence[int]) -> None:
    """Make a prediction rest on these memories and their messages, and on no others."""
    own = (lineage.c.owner == writer.owner) & (lineage.c.child == prediction)
    writer.connection.execute(delete(lineage).where(own, lineage.c.relation != Relation.SUPERSEDES))
    sources = read_sources(writer.connection, writer.owner, evidence)
    for message in {source.number for found in sources.values() for source in found}:
        writer.link(prediction, Relation.SOURCE, message)
    for number in evidence:
        writer.link(prediction, Relation.DERIVED, number)


def read_servings(connection: Connection, owner: int) -> dict[int, int]:
    """Return when each prediction was last served."""
    served = prediction_servings.c
    rows = connection.execute(select(served.number, served.at).where(served.owner == owner))
    return {row.number: row.at for row in rows}


def write_servings(connection: Connection, owner: int, times_by_id: Mapping[str, int]) -> None:
    """Record when predictions were served, passing over any that have been erased since."""
    lock_owner(connection, owner)
    for ids in in_chunks(list(times_by_id)):
        known = select(memories.c.number, memories.c.id).where(memories.c.owner == owner, memories.c.id.in_(ids))
        rows = [{"owner": owner, "number": number, "at": times_by_id[id]} for number, id in connection.execute(known)]
        if rows:
            _delete_servings(connection, owner, [row["number"] for row in rows])
            connection.execute(insert(prediction_servings), rows)


def erase(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    """Remove every trace of these memories, and the checks of any response that no episode shows any more."""
    checks = prediction_checks.c
    for chunk in in_chunks(numbers):
        for column in (episodes.c.number, episodes.c.cue):
            connection.execute(delete(episodes).where(episodes.c.owner == owner, column.in_(chunk)))
        connection.execute(delete(prediction_checks).where(checks.owner == owner, checks.source.in_(chunk)))
        _delete_servings(connection, owner, chunk)
    shown = select(episodes.c.habit, episodes.c.response).where(episodes.c.owner == owner)
    orphaned = tuple_(checks.habit, checks.response).not_in(shown)
    connection.execute(delete(prediction_checks).where(checks.owner == owner, orphaned))


def _delete_servings(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    served = prediction_servings.c
    connection.execute(delete(prediction_servings).where(served.owner == owner, served.number.in_(numbers)))

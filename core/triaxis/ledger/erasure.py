"""Deleting messages and memories, with all that rests on them, from every table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Column, Connection, bindparam, delete, exists, select, update

from triaxis.ledger import domains, facts, graph, predictions, strength
from triaxis.ledger.claims import BLOCK, FACT, INFERENCE
from triaxis.ledger.database import in_chunks
from triaxis.ledger.graph_copies import discard_copy
from triaxis.ledger.holdups import WHOLE_STEP
from triaxis.ledger.memories import OwnerQuery, passages_of, read_memories
from triaxis.ledger.owners import head_of
from triaxis.ledger.postings import postings_of
from triaxis.ledger.queue import enqueue
from triaxis.ledger.rows import Change, MemoryRow, MessageRow, Relation
from triaxis.ledger.schema import metadata
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import lineage, memories, messages, postings, vectors
from triaxis.ledger.schema.work import changes, holdups
from triaxis.ledger.tombstones import write_tombstones
from triaxis.ledger.writer import Writer

KEPT = frozenset({"store_info", "owners", "jobs", "cursors", "audit", "tombstones", "graph_copies"})
"""The tables that hold no user data but the user's id, and so outlast an erasure."""

_LINKS = select(lineage.c.child, lineage.c.relation, lineage.c.parent)
_children = OwnerQuery(_LINKS, lineage.c.owner, lineage.c.parent)
_parents = OwnerQuery(_LINKS, lineage.c.owner, lineage.c.child)
_messages = OwnerQuery(select(*(messages.c[name] for name in MessageRow._fields)), messages.c.owner, messages.c.number)
_DELETE_POSTING = delete(postings).where(*(column == bindparam(column.name) for column in postings.primary_key))


@dataclass(frozen=True)
class Extent:
    """All that one erasure touches."""

    messages: list[MessageRow]
    memories: list[MemoryRow]
    sources: list[MemoryRow]
    """Memories that stay, and that something erased also rested on. The steps read them again."""


def find_extent(connection: Connection, owner: int, archived: Collection[int], alone: Collection[int]) -> Extent:
    """Follow lineage down from messages, and from memories that go `alone`, which are not made again."""
    going = _descendants(connection, owner, {*archived, *alone})
    remade = list(_descendants(connection, owner, set(archived)) if alone else going)
    links = _parents(connection, owner, remade)
    others = list({parent for _, relation, parent in links if relation != Relation.SUPERSEDES} - going)
    passages = {passage for _, passage, _ in passages_of(connection, owner, others)}
    return Extent(
        messages=sorted(map(MessageRow._make, _messages(connection, owner, list(archived)))),
        memories=read_memories(connection, owner, list(going)),
        sources=read_memories(connection, owner, list(passages.union(others) - going)),
    )


def erase(connection: Connection, owner: int, extent: Extent) -> list[int]:
    """Delete an extent, make current again what it superseded, and queue the remaking of what had other sources.

    Returns:
        The first passages of the messages whose facts must be weighed again.
    """
    numbers = [row.number for row in extent.memories]
    going = [*numbers, *(row.number for row in extent.messages)]
    with Writer(connection, head_of(connection, owner)) as writer:
        _mend_supersession(writer, extent, set(going))
    unsettled = facts.erase(connection, owner, numbers)
    for feature in (strength, graph, domains, predictions):
        feature.erase(connection, owner, numbers)
    _unindex(connection, owner, [*extent.memories, *extent.sources])
    for column in (messages.c.number, memories.c.number, lineage.c.child, lineage.c.parent):
        _delete(connection, owner, column, going)
    with Writer(connection, head_of(connection, owner)) as writer:
        writer.log(Change.ADDED, [row.number for row in extent.sources])
    _finish(connection, owner, extent)
    return unsettled


def erase_owner(connection: Connection, owner: int, extent: Extent) -> None:
    """Delete all of an owner's rows, also those that belong to no one memory."""
    for table in metadata.tables.values():
        if "owner" in table.c and table.name not in KEPT:
            connection.execute(delete(table).where(table.c.owner == owner))
    discard_copy(connection, owner)
    _finish(connection, owner, extent)


def _finish(connection: Connection, owner: int, extent: Extent) -> None:
    write_tombstones(connection, owner, extent.messages)
    connection.execute(update(owners).where(owners.c.key == owner).values(epoch=owners.c.epoch + 1))
    enqueue(connection, owner)


def _descendants(connection: Connection, owner: int, found: set[int]) -> set[int]:
    level = found
    while level:
        links = _children(connection, owner, list(level))
        level = {child for child, relation, _ in links if relation != Relation.SUPERSEDES} - found
        found = found | level
    return found


def _mend_supersession(writer: Writer, extent: Extent, going: set[int]) -> None:
    """What an erased row replaced lasts as long as that row would have, and gives way to the same successor."""
    connection, owner = writer.connection, writer.owner
    links = [*_parents(connection, owner, list(going)), *_children(connection, owner, list(going))]
    successors = {parent: child for child, relation, parent in links if relation == Relation.SUPERSEDES}
    erased = {row.number: row for row in extent.memories}
    for survivor in successors.keys() - going:
        last = successors[survivor]
        if last in erased and erased[last].kind in (FACT, INFERENCE):
            continue  # Facts are weighed afresh.
        while successors.get(last) in going:
            last = successors[last]
        if last in successors:
            writer.link(successors[last], Relation.SUPERSEDES, survivor)
        if row := erased.get(last):
            pinned = {"pinned": row.pinned} if row.kind == BLOCK else {}
            writer.update({survivor: {"valid_to": row.valid_to, **pinned}})
        elif last not in successors:
            writer.update({passage: {"valid_to": None} for _, passage, _ in passages_of(connection, owner, [survivor])})


def _unindex(connection: Connection, owner: int, rows: Sequence[MemoryRow]) -> None:
    """Take memories out of the indexes and the change log, so that those which stay can enter them afresh."""
    if entries := [{"owner": owner, "term": term, "number": number} for term, number, *_ in postings_of(rows)]:
        connection.execute(_DELETE_POSTING, entries)
    for column in (vectors.c.number, changes.c.number):
        _delete(connection, owner, column, [row.number for row in rows])
    is_logged = exists().where(changes.c.owner == owner, changes.c.sequence == holdups.c.sequence)
    connection.execute(delete(holdups).where(holdups.c.owner == owner, holdups.c.sequence != WHOLE_STEP, ~is_logged))


def _delete(connection: Connection, owner: int, column: Column[int], numbers: Sequence[int]) -> None:
    for chunk in in_chunks(numbers):
        connection.execute(delete(column.table).where(column.table.c.owner == owner, column.in_(chunk)))

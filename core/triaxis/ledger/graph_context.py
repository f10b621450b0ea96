"""The memories that the graph rests on, and the conversation around them."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.listing import conditions
from triaxis.ledger.memories import MEMORY_ROWS, OwnerQuery, read_sources
from triaxis.ledger.rows import MemoryRow, read_json
from triaxis.ledger.schema.memories import memories, messages
from triaxis.model.axes import Role
from triaxis.model.where import Where

_texts = OwnerQuery(select(messages.c.number, messages.c.text), messages.c.owner, messages.c.number)
_before = memories.alias()
_turns_before = OwnerQuery(
    select(memories.c.number, _before.c.number.label("earlier"), _before.c.speaker, _before.c.role).join(
        _before,
        (_before.c.owner == memories.c.owner)
        & (_before.c.session == memories.c.session)
        & (_before.c.position == memories.c.position - 1),
    ),
    memories.c.owner,
    memories.c.number,
)


class Context(NamedTuple):
    """The conversation around some passages."""

    speakers: set[str]
    """The names of those who spoke as users."""
    messages: dict[int, str]
    """The whole message of each passage by a user."""


def read_context(connection: Connection, owner: int, passages: Sequence[MemoryRow]) -> Context:
    """Read the conversation around these passages."""
    earlier = _turns_before(connection, owner, [memory.number for memory in passages])
    voices = {(turn.speaker, turn.role) for turn in earlier} | {(memory.speaker, memory.role) for memory in passages}
    sources = read_sources(connection, owner, [memory.number for memory in passages if memory.role == Role.USER])
    wanted = list({source.number for source, *_ in sources.values()})
    texts = {row.number: row.text for row in _texts(connection, owner, wanted)}
    return Context(
        {speaker for speaker, role in voices if speaker and role == Role.USER},
        {number: texts[source.number] for number, (source, *_) in sources.items()},
    )


def turns_before(connection: Connection, owner: int, numbers: Sequence[int]) -> dict[int, int]:
    """Return the passage just before each of these in its session."""
    return {row.number: row.earlier for row in _turns_before(connection, owner, numbers)}


def visible_memories(
    connection: Connection, owner: int, numbers: Sequence[int], where: Where, present: int, as_of: int | None
) -> dict[int, MemoryRow]:
    """Return those of these memories that pass a filter and have not expired."""
    query = MEMORY_ROWS.where(*conditions(memories, owner, where, present))
    if as_of is not None:
        query = query.where(memories.c.at <= as_of)
    return {
        row.number: MemoryRow._make(row)
        for chunk in in_chunks(numbers)
        for row in connection.execute(query.where(memories.c.number.in_(chunk))).all()
        if not where.metadata or where.accepts_metadata(read_json(row.metadata))
    }

"""Finding the messages and memories that a caller wants erased. Expired and superseded ones count."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, exists, select

from triaxis.ledger.claims import BLOCK
from triaxis.ledger.database import in_chunks
from triaxis.ledger.facts import claims_of, read_claims
from triaxis.ledger.listing import conditions
from triaxis.ledger.memories import read_memories, read_sources
from triaxis.ledger.rows import PASSAGE, Relation
from triaxis.ledger.schema.memories import lineage, memories, messages
from triaxis.model.axes import Origin, Role
from triaxis.model.times import NEVER
from triaxis.model.where import Where

_HAS_SOURCE = exists().where(
    lineage.c.owner == memories.c.owner, lineage.c.child == memories.c.number, lineage.c.relation == Relation.SOURCE
)


def numbers_with_ids(connection: Connection, owner: int, ids: Sequence[str]) -> set[int]:
    """Return the memories with these ids, and every revision of the messages with them."""
    return {
        number
        for table in (messages, memories)
        for chunk in in_chunks(ids)
        for number in connection.scalars(select(table.c.number).where(table.c.owner == owner, table.c.id.in_(chunk)))
    }


def roots_in(connection: Connection, owner: int, scope: Where) -> tuple[set[int], set[int]]:
    """Return the messages in a scope, and the memories in it that rest on no message."""
    archived = connection.scalars(select(messages.c.number).where(*_within(messages, owner, scope)))
    unsourced = select(memories.c.number).where(*_within(memories, owner, scope), ~_HAS_SOURCE)
    return set(archived), set(connection.scalars(unsourced))


def roots_of(connection: Connection, owner: int, scope: Where, numbers: Collection[int]) -> tuple[set[int], set[int]]:
    """Return the messages in a scope that these are or repeat, and the memories in it that go alone.

    A passage, a fact or a block is in its messages' words, so they go. An inference leaves its sources.
    """
    rows = read_memories(connection, owner, list(numbers))
    stated = [row.number for row in rows if row.kind in (PASSAGE, BLOCK) or row.origin == Origin.STATED]
    facts = [claim.verdict.fact for claim in read_claims(connection, owner, stated)]
    stated += {claim.number for claim in claims_of(connection, owner, facts) if claim.stated}.difference(stated)
    sources = read_sources(connection, owner, stated)
    said = {source.number for each in sources.values() for source in each}
    alone = [row.number for row in rows if row.number not in sources]
    return _kept(connection, messages, owner, scope, [*said, *numbers]), _kept(
        connection, memories, owner, scope, alone
    )


def memory_terms(connection: Connection, owner: int) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield each memory's number, terms and metadata."""
    columns = (memories.c.number, memories.c.terms, memories.c.metadata)
    yield from connection.execute(select(*columns).where(memories.c.owner == owner))


def system_prompts(connection: Connection, owner: int) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield the number, text and metadata of the messages that have no passages."""
    columns = (messages.c.number, messages.c.text, messages.c.metadata)
    yield from connection.execute(select(*columns).where(messages.c.owner == owner, messages.c.role == Role.SYSTEM))


def sessions_of_others(connection: Connection, owner: int, sessions: Sequence[str]) -> set[str]:
    """Return those session ids that other owners use too."""
    query = select(messages.c.session).where(messages.c.owner != owner).distinct()
    return {
        session
        for chunk in in_chunks(sessions)
        for session in connection.scalars(query.where(messages.c.session.in_(chunk)))
    }


def _kept(connection: Connection, table: Table, owner: int, scope: Where, numbers: Sequence[int]) -> set[int]:
    query = select(table.c.number).where(*_within(table, owner, scope))
    return {
        number for chunk in in_chunks(numbers) for number in connection.scalars(query.where(table.c.number.in_(chunk)))
    }


def _within(table: Table, owner: int, scope: Where) -> list[ColumnElement[bool]]:
    return conditions(table, owner, scope, present=-NEVER)

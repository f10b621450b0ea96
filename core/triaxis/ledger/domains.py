"""Storing domains, the memories' places in them, and routing rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Table, bindparam, delete, func, insert, select, update

from triaxis.arrays import Floats, Ints
from triaxis.ledger.database import in_chunks
from triaxis.ledger.memories import OwnerQuery
from triaxis.ledger.schema.domains import domain_reviews, domains, placements, routing_rules
from triaxis.ledger.schema.memories import memories, vectors
from triaxis.ledger.vectors import read_vectors
from triaxis.model.axes import Tense
from triaxis.model.domains import domain_id

NOWHERE = 0
"""Stands for no domain."""
PLACES = 3
"""How many domains a memory can belong to."""

_STORED_AS = "<f4"
_CENTROID_SAMPLE = 1000
_FEW_MEMORIES = 5000


class DomainRow(NamedTuple):
    """A row of `domains`."""

    number: int
    name: str | None
    centroid: Floats
    dormant: bool = False
    used_at: int = 0
    stirs: int = 0


class Review(NamedTuple):
    """A row of `domain_reviews`."""

    generation: str
    floor: float
    reviewed: int
    since: int


class Rule(NamedTuple):
    """Where a term leads, and from 0 to 1 how well that has held up."""

    domain: int
    strength: float


class Placements(NamedTuple):
    """Some memories' places: for each of `numbers`, a row of `PLACES` domains and affinities, the main one first."""

    numbers: Ints
    domains: Ints
    affinities: Floats


_placements = OwnerQuery(select(*placements.c[1:]), placements.c.owner, placements.c.number)
_embedded = OwnerQuery(
    select(memories.c.number, memories.c.at)
    .join(vectors, (vectors.c.owner == memories.c.owner) & (vectors.c.number == memories.c.number))
    .where(memories.c.tense == Tense.RETROSPECTIVE),
    memories.c.owner,
    memories.c.number,
)
_DOMAINS = select(*domains.c[1:]).where(domains.c.owner == bindparam("owner")).order_by(domains.c.number)
_REVIEW = select(*domain_reviews.c[1:]).where(domain_reviews.c.owner == bindparam("owner"))
_RULES = select(*routing_rules.c[1:]).where(
    routing_rules.c.owner == bindparam("owner"), routing_rules.c.strength >= bindparam("least")
)


def read_domains(connection: Connection, owner: int) -> list[DomainRow]:
    """Return an owner's domains, oldest first."""
    rows = connection.execute(_DOMAINS, {"owner": owner})
    return [DomainRow(number, name, np.frombuffer(blob, _STORED_AS), *use) for number, name, blob, *use in rows]


def write_domains(connection: Connection, owner: int, rows: Sequence[DomainRow]) -> None:
    """Store new or changed domains."""
    _remove(connection, domains, owner, "number", [row.number for row in rows])
    _insert(connection, domains, owner, (row._replace(centroid=_stored(row.centroid)) for row in rows))


def remove_domains(connection: Connection, owner: int, numbers: Collection[int]) -> None:
    """Delete domains that have no members left, and the rules that lead to them."""
    _remove(connection, domains, owner, "number", numbers)
    _remove(connection, routing_rules, owner, "domain", numbers)


def read_review(connection: Connection, owner: int) -> Review | None:
    """Return where an owner's domains stand, or `None` before the first review."""
    row = connection.execute(_REVIEW, {"owner": owner}).first()
    return Review(*row) if row else None


def write_review(connection: Connection, owner: int, review: Review) -> None:
    """Record where an owner's domains stand."""
    connection.execute(delete(domain_reviews).where(domain_reviews.c.owner == owner))
    _insert(connection, domain_reviews, owner, [review])


def read_placeable(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> dict[int, int]:
    """Return the time of each memory that can have a domain: it has a vector, and is not a prediction."""
    return {row[0]: row[1] for row in _embedded(connection, owner, numbers)}


def read_placements(connection: Connection, owner: int, numbers: Sequence[int] | None = None) -> Placements:
    """Return the places of those memories that were placed, if only nowhere."""
    table = np.array(list(map(tuple, _placements(connection, owner, numbers)))).reshape(-1, 1 + 2 * PLACES)
    whole = table[:, : 1 + PLACES].astype(np.intp)
    return Placements(whole[:, 0], whole[:, 1:], table[:, 1 + PLACES :])


def write_placements(connection: Connection, owner: int, placed: Placements) -> None:
    """Store new or changed places."""
    remove_placements(connection, owner, placed.numbers.tolist())
    columns = [placed.numbers, *placed.domains.T, *placed.affinities.T]
    for chunk in in_chunks(range(len(placed.numbers))):
        _insert(connection, placements, owner, zip(*(column[chunk].tolist() for column in columns), strict=True))


def remove_placements(connection: Connection, owner: int, numbers: Collection[int]) -> None:
    """Leave memories unplaced."""
    _remove(connection, placements, owner, "number", numbers)


def membership(numbers: Sequence[int], affinities: Sequence[float]) -> dict[str, float]:
    """Return one memory's shares in its domains, which add up to one, as `Record.domains` holds them."""
    held = {number: affinity for number, affinity in zip(numbers, affinities, strict=True) if number != NOWHERE}
    return {domain_id(number): round(affinity / sum(held.values()), 3) for number, affinity in held.items()}


def read_memberships(connection: Connection, owner: int, numbers: Sequence[int]) -> dict[int, dict[str, float]]:
    """Return `Record.domains` for each of these memories."""
    found = {
        row[0]: membership(row[1 : 1 + PLACES], row[1 + PLACES :]) for row in _placements(connection, owner, numbers)
    }
    return {number: found.get(number, {}) for number in numbers}


def read_rules(connection: Connection, owner: int, *, least: float = 0.0) -> dict[str, Rule]:
    """Return the rules of at least some strength, by term."""
    rows = connection.execute(_RULES, {"owner": owner, "least": least})
    return {term: Rule(domain, strength) for term, domain, strength in rows}


def write_rules(connection: Connection, owner: int, before: Mapping[str, Rule], after: Mapping[str, Rule]) -> None:
    """Store the difference between two tables of rules."""
    _remove(connection, routing_rules, owner, "term", [term for term in before if after.get(term) != before[term]])
    _insert(
        connection, routing_rules, owner, ((term, *rule) for term, rule in after.items() if before.get(term) != rule)
    )


def erase(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    """Remove every trace of these memories, before or after they themselves are deleted.

    All learned rules go, since any of them may hold a word of theirs. Their domains' centroids are made afresh from the
    members that remain, and the next run of the step is a review.
    """
    connection.execute(delete(routing_rules).where(routing_rules.c.owner == owner))
    theirs = set(read_placements(connection, owner, numbers).domains.ravel().tolist())
    remove_placements(connection, owner, numbers)
    left = connection.scalar(select(func.count()).where(placements.c.owner == owner)) or 0
    # A centroid may rest on a memory that has since moved elsewhere. Among many that trace can wait for the review.
    for row in (row for row in read_domains(connection, owner) if left <= _FEW_MEMORIES or row.number in theirs):
        members = select(placements.c.number).where(placements.c.owner == owner, placements.c.main == row.number)
        _, remaining = read_vectors(connection, owner, list(connection.scalars(members.limit(_CENTROID_SAMPLE))))
        if len(remaining):
            write_domains(connection, owner, [row._replace(centroid=remaining.mean(axis=0))])
        else:
            _dissolve(connection, owner, row.number)
    mine = domain_reviews.c.owner == owner
    if left:
        connection.execute(
            update(domain_reviews).where(mine).values(since=domain_reviews.c.since + domain_reviews.c.reviewed)
        )
    else:
        connection.execute(delete(domain_reviews).where(mine))


def _dissolve(connection: Connection, owner: int, number: int) -> None:
    remove_domains(connection, owner, [number])
    theirs = update(placements).where(placements.c.owner == owner)
    for place in ("second", "third"):
        connection.execute(theirs.where(placements.c[place] == number).values({place: NOWHERE, f"{place}_affinity": 0}))


def _stored(centroid: Floats) -> Any:
    return centroid.astype(_STORED_AS).tobytes()


def _insert(connection: Connection, table: Table, owner: int, rows: Iterable[Iterable[Any]]) -> None:
    names = table.c.keys()
    if values := [dict(zip(names, (owner, *row), strict=True)) for row in rows]:
        connection.execute(insert(table), values)


def _remove(connection: Connection, table: Table, owner: int, column: str, values: Collection[Any]) -> None:
    for chunk in in_chunks(list(values)):
        connection.execute(delete(table).where(table.c.owner == owner, table.c[column].in_(chunk)))

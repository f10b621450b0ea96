"""Reading, writing and erasing the graph in the ledger's tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, delete, func, select

from triaxis.graph.store import Claim, Link, MemoryNode, Mention, Perception
from triaxis.ledger.database import in_chunks
from triaxis.ledger.graph_copies import discard_copy
from triaxis.ledger.memories import OwnerQuery
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.graph import claims, entity_vectors, links, mentions, perceptions
from triaxis.ledger.schema.memories import memories
from triaxis.ledger.writer import Writer

_MENTIONS = select(*(mentions.c[name] for name in Mention._fields))
_CLAIMS = select(*(claims.c[name] for name in Claim._fields))
_LINKS = select(*(links.c[name] for name in Link._fields))
_mentions_in = OwnerQuery(_MENTIONS, mentions.c.owner, mentions.c.number)
_claims_in = OwnerQuery(_CLAIMS, claims.c.owner, claims.c.number)
_links_from = OwnerQuery(_LINKS, links.c.owner, links.c.number)
_links_to = OwnerQuery(_LINKS, links.c.owner, links.c.earlier)
_perceived = OwnerQuery(
    select(perceptions.c.number, perceptions.c.intent, perceptions.c.sentiment, memories.c.id, memories.c.at).join(
        memories, (memories.c.owner == perceptions.c.owner) & (memories.c.number == perceptions.c.number)
    ),
    perceptions.c.owner,
    perceptions.c.number,
)
_LATEST_MENTIONS = (
    _MENTIONS.where(mentions.c.owner == bindparam("owner"), mentions.c.entity == bindparam("entity"))
    .order_by(mentions.c.number.desc())
    .limit(bindparam("limit"))
)
_other = mentions.alias()
_previous_mentions = OwnerQuery(
    select(
        mentions.c.number,
        mentions.c.confidence,
        select(func.max(_other.c.number))
        .where(
            _other.c.owner == mentions.c.owner,
            _other.c.entity == mentions.c.entity,
            _other.c.number < mentions.c.number,
        )
        .scalar_subquery(),
    ),
    mentions.c.owner,
    mentions.c.number,
)


class LedgerGraph:
    """The `GraphReader` over the ledger's own tables."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def mentions_in(self, owner: int, numbers: Sequence[int] | None) -> list[Mention]:
        return sorted(map(Mention._make, _mentions_in(self._connection, owner, numbers)))

    def mentions_of(self, owner: int, entities: Sequence[str], limit: int) -> list[Mention]:
        asked = ({"owner": owner, "entity": entity, "limit": limit} for entity in set(entities))
        return sorted(Mention(*row) for values in asked for row in self._connection.execute(_LATEST_MENTIONS, values))

    def claims(self, owner: int, entities: Sequence[str], predicates: Sequence[str], limit: int) -> list[Claim]:
        query = _CLAIMS.where(claims.c.owner == owner, claims.c.predicate.in_(predicates))
        found = {
            Claim(*row)
            for chunk in in_chunks(entities)
            for end in (claims.c.subject, claims.c.object)
            for row in self._connection.execute(query.where(end.in_(chunk)))
        }
        return sorted(found)[-limit:]

    def links(self, owner: int, numbers: Sequence[int]) -> list[Link]:
        rows = (row for query in (_links_from, _links_to) for row in query(self._connection, owner, numbers))
        return sorted(set(map(Link._make, rows)))


def read_claims(connection: Connection, owner: int, numbers: Sequence[int] | None) -> list[Claim]:
    """Return the claims of some or all of an owner's memories."""
    return sorted(map(Claim._make, _claims_in(connection, owner, numbers)))


def read_nodes(connection: Connection, owner: int, numbers: Sequence[int]) -> list[MemoryNode]:
    """Return all that the graph holds about these memories."""
    said = {
        row.number: MemoryNode(row.id, row.at, Perception(row.number, row.intent, row.sentiment, [], []), [])
        for row in _perceived(connection, owner, numbers)
    }
    for mention in LedgerGraph(connection).mentions_in(owner, list(said)):
        said[mention.number].perception.mentions.append(mention)
    for claim in read_claims(connection, owner, list(said)):
        said[claim.number].perception.claims.append(claim)
    for link in map(Link._make, _links_from(connection, owner, list(said))):
        said[link.number].links.append(link)
    return [said[number] for number in sorted(said)]


def previous_mentions(connection: Connection, owner: int, numbers: Sequence[int]) -> dict[int, dict[int, float]]:
    """For each memory, return the memories that last mentioned its entities, with those mentions' total confidence."""
    shared: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for number, confidence, previous in _previous_mentions(connection, owner, numbers):
        # Two memories have no topic in common just for having one speaker.
        if previous is not None and confidence < 1:
            shared[number][previous] += confidence
    return shared


def write_perceptions(writer: Writer, perceived: Iterable[Perception]) -> None:
    """Store what was read from memories that had not been perceived."""
    for perception in perceived:
        number, intent, sentiment, mentioned, claimed = perception
        writer.insert(perceptions, {"number": number, "intent": intent, "sentiment": sentiment})
        for mention in mentioned:
            writer.insert(mentions, mention._asdict())
        for claim in claimed:
            writer.insert(claims, claim._asdict())


def write_links(writer: Writer, found: Sequence[Link]) -> None:
    """Store links, except where a memory has one of that kind already."""
    rows = _links_from(writer.connection, writer.owner, list({link.number for link in found}))
    known = {(row.number, row.kind) for row in rows}
    new = [link for link in found if (link.number, link.kind) not in known]
    for link in new:
        writer.insert(links, link._asdict())
    writer.log(Change.LINKED, sorted({link.number for link in new}))


def erase(connection: Connection, owner: int, numbers: Sequence[int]) -> None:
    """Remove every trace of these memories, and queue the replacement of the owner's copy on the graph server."""
    for chunk in in_chunks(numbers):
        for table in (perceptions, mentions, claims, links):
            connection.execute(delete(table).where(table.c.owner == owner, table.c.number.in_(chunk)))
        connection.execute(delete(links).where(links.c.owner == owner, links.c.earlier.in_(chunk)))
    # Naming only an indexed column keeps SQLite from scanning the owner's mentions for each entity.
    same = (mentions.c.owner == owner) & (mentions.c.entity == entity_vectors.c.entity)
    mentioned = select(mentions.c.entity).where(same).exists()
    connection.execute(delete(entity_vectors).where(entity_vectors.c.owner == owner, ~mentioned))
    discard_copy(connection, owner)

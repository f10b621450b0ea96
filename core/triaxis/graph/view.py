"""One owner's graph as one request may see it: filtered, with aliases resolved and sources added up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from triaxis.graph import meaning
from triaxis.graph.entities import CONCEPT
from triaxis.graph.store import SAME_AS, Claim, GraphReader, Link, Mention
from triaxis.ledger.graph_context import visible_memories
from triaxis.ledger.memories import read_sources
from triaxis.ledger.rows import MemoryRow, record_fields
from triaxis.ledger.strength import Usage, read_usage
from triaxis.model.graph import Edge, Entity
from triaxis.model.records import Record
from triaxis.model.times import NEVER, from_micros
from triaxis.model.where import Where

SourcedT = TypeVar("SourcedT", Mention, Claim, Link)
Ends = tuple[str, str, str]
"""An edge's subject, predicate and object, by key."""

MOST_SOURCES = 5000
_ALIAS_HOPS = 3


@dataclass(frozen=True)
class Moment:
    """Which memories a request sees, and when it reads them."""

    present: int
    now: int
    as_of: int | None
    where: Where


class View:
    """Reads structure from a backend, and checks every source against the ledger."""

    def __init__(self, reader: GraphReader, connection: Connection, owner: int, moment: Moment) -> None:
        self.reader = reader
        self.connection = connection
        self.owner = owner
        self.memories: dict[int, MemoryRow] = {}
        """The visible memories among those met so far."""
        self._moment = moment
        self._checked: set[int] = set()
        self._usage: dict[int, Usage] = {}
        self._alias_claims: set[Claim] = set()
        self._resolved: set[str] = set()
        self._canonical: dict[str, str] = {}

    def visible(self, rows: Sequence[SourcedT]) -> list[SourcedT]:
        """Keep what rests on visible memories."""
        self.check(row.number for row in rows)
        return [row for row in rows if row.number in self.memories]

    def check(self, numbers: Iterable[int]) -> None:
        """Add those of these memories that are visible to `memories`."""
        if new := list(set(numbers) - self._checked):
            self._checked.update(new)
            at = self._moment
            self.memories |= visible_memories(self.connection, self.owner, new, at.where, at.present, at.as_of)
            self._usage |= read_usage(self.connection, self.owner, new)

    def canonical(self, key: str) -> str:
        """Return the entity that a key stands for, once it has been through `all_keys`."""
        return self._canonical.get(key, key)

    def all_keys(self, keys: Collection[str]) -> list[str]:
        """Return these entities' keys with those of their aliases."""
        frontier = set(keys)
        for _ in range(_ALIAS_HOPS):
            if not (frontier := frontier - self._resolved):
                break
            self._resolved |= frontier
            found = self.visible(self.reader.claims(self.owner, sorted(frontier), [SAME_AS], MOST_SOURCES))
            self._alias_claims.update(claim for claim in found if self._edited_at(claim.number) == NEVER)
            self._canonical = meaning.canonical_keys(self._alias_claims)
            frontier = {end for claim in found for end in (claim.subject, claim.object)}
        entities = set(map(self.canonical, keys))
        return sorted(entities | {alias for alias, key in self._canonical.items() if key in entities})

    def claims(self, keys: Collection[str], predicates: Collection[str]) -> list[Claim]:
        """Return the claims that touch these entities, with aliases resolved."""
        found = self.visible(self.reader.claims(self.owner, self.all_keys(keys), sorted(predicates), MOST_SOURCES))
        self.all_keys({end for claim in found for end in (claim.subject, claim.object)})
        return [c._replace(subject=self.canonical(c.subject), object=self.canonical(c.object)) for c in found]

    def mentions(self, keys: Collection[str], limit: int = MOST_SOURCES) -> list[Mention]:
        """Return the mentions of these entities, under any of their names."""
        return self.visible(self.reader.mentions_of(self.owner, self.all_keys(keys), limit))

    def entities(self, mentions: Iterable[Mention]) -> dict[str, Entity]:
        """Add up mentions, by entity."""
        groups = defaultdict(list)
        for mention in mentions:
            groups[self.canonical(mention.entity)].append(mention)
        return {key: self._entity(key, group) for key, group in groups.items()}

    def edges(self, claims: Collection[Claim]) -> dict[Ends, Edge]:
        """Add up claims into edges, whose ends are keys. A relation that ended and began again shows its last spell."""
        revisable = [c for c in claims if c.predicate in meaning.ONE_AT_A_TIME or c.predicate in meaning.OPPOSITES]
        predicates = {
            name for c in revisable for name in (c.predicate, meaning.OPPOSITES.get(c.predicate, c.predicate))
        }
        rivals = self.claims({claim.subject for claim in revisable}, predicates) if revisable else []
        ended = meaning.endings(
            {claim for claim in rivals if self._edited_at(claim.number) == NEVER},
            {number: memory.at for number, memory in self.memories.items()},
        )
        spells: dict[Ends, dict[int, list[Claim]]] = defaultdict(lambda: defaultdict(list))
        for claim in sorted(claims):
            end = min(ended.get(claim, NEVER), self._edited_at(claim.number))
            spells[claim.subject, claim.predicate, claim.object][end].append(claim)
        sources = read_sources(self.connection, self.owner, list({claim.number for claim in claims}))
        edges = {}
        for ends, by_end in spells.items():
            group = by_end[end := max(by_end)]
            edges[ends] = Edge(
                subject=ends[0],
                predicate=ends[1],
                object=ends[2],
                confidence=max(claim.confidence for claim in group),
                strength=self._strength(group),
                valid_from=min(self._time(claim.number) for claim in group),
                valid_to=None if end == NEVER else from_micros(end),
                memory_ids=[self.memories[claim.number].id for claim in group],
                message_ids=list(dict.fromkeys(source.id for claim in group for source in sources[claim.number])),
            )
        return edges

    def records(self, numbers: Collection[int]) -> dict[int, Record]:
        """Return visible memories as callers see them."""
        sources = read_sources(self.connection, self.owner, list(numbers))
        return {
            n: Record(**record_fields(self.memories[n], sources[n]) | {"superseded": self._edited_at(n) != NEVER})
            for n in numbers
        }

    def _entity(self, key: str, mentions: Sequence[Mention]) -> Entity:
        best = max(mentions, key=lambda mention: (mention.entity == key, mention.confidence, -mention.number))
        types = Counter(mention.type for mention in mentions if mention.type != CONCEPT)
        sources = list({mention.number: mention for mention in mentions}.values())
        times = [self._time(mention.number) for mention in sources]
        return Entity(
            name=best.name,
            type=max(sorted(types), key=lambda kind: types[kind], default=CONCEPT),
            aliases=sorted({mention.name for mention in mentions if mention.entity != best.entity}),
            confidence=max(mention.confidence for mention in mentions),
            strength=self._strength(sources),
            first_seen=min(times),
            last_seen=max(times),
            memory_ids=[self.memories[mention.number].id for mention in sources],
        )

    def _strength(self, rows: Iterable[Mention | Claim]) -> float:
        return meaning.strength(
            meaning.support(row.confidence, self.memories[row.number].at, self._usage.get(row.number), self._moment.now)
            for row in rows
        )

    def _time(self, number: int) -> datetime:
        return from_micros(self.memories[number].at, self.memories[number].utc_offset)

    def _edited_at(self, number: int) -> int:
        """What was superseded only after `as_of` was still current then."""
        valid_to, as_of = self.memories[number].valid_to, self._moment.as_of
        return NEVER if valid_to is None or (as_of is not None and valid_to > as_of) else valid_to

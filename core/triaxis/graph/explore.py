"""Answering from the graph: the subgraph for a purpose, an entity's timeline, and the list of entities."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from triaxis.arrays import Floats
from triaxis.graph.result import Subgraph
from triaxis.graph.store import SAME_AS, Claim
from triaxis.graph.view import Ends, View
from triaxis.ledger.graph import LedgerGraph, read_claims, read_nodes
from triaxis.ledger.graph_entities import read_entity_vectors
from triaxis.model.graph import Cause, Edge, Entity, Event, Timeline

_WORTH_OF_A_HOP = 0.7
_UNRELATED = 0.1
_SET_ASIDE_BELOW = 0.1
_SOURCES_SHOWN = 200


@dataclass(frozen=True)
class Walk:
    """Where a subgraph starts, and how far it goes."""

    seeds: Sequence[str]
    """The entities that the query names."""
    selves: Sequence[str]
    """The user, if the purpose concerns them whether or not the query says so."""
    vector: Floats | None
    predicates: Collection[str]
    depth: int
    limit: int
    history: bool


def subgraph(view: View, walk: Walk) -> Subgraph:
    """Return the best paths from the seeds along the wanted relations."""
    starts = set(map(view.canonical, view.all_keys([*walk.seeds, *walk.selves])))
    edges = view.edges(_claims_around(view, starts, walk))
    edges = {ends: edge for ends, edge in edges.items() if walk.history or edge.valid_to is None}
    paths = _best_paths(edges, starts, _relevance(view, edges, walk), walk)
    chosen = list(dict.fromkeys(ends for path in paths for ends in path))
    keys = list(dict.fromkeys(key for subject, _, target in chosen for key in (subject, target)))
    # Only the latest mentions of a common entity are read, so add those that the edges rest on.
    ids = {id for ends in chosen for id in edges[ends].memory_ids}
    numbers = [number for number, memory in view.memories.items() if memory.id in ids]
    mentions = {*view.mentions(keys, _SOURCES_SHOWN), *view.reader.mentions_in(view.owner, numbers)}
    entities = view.entities(sorted(mentions))
    named = {
        ends: edges[ends].model_copy(update={"subject": entities[ends[0]].name, "object": entities[ends[2]].name})
        for ends in chosen
    }
    return Subgraph(
        entities=[entities[key] for key in keys],
        edges=list(named.values()),
        paths=[[named[ends] for ends in path] for path in paths],
        causes=_causes(view, walk) if "causes" in walk.predicates else [],
    )


def timeline(view: View, keys: Sequence[str], limit: int) -> Timeline:
    """Return the latest memories that mention an entity, which has the first of these keys that is known."""
    mentions = next(filter(None, (view.mentions([key]) for key in keys)), None)
    if not mentions:
        return Timeline()
    numbers = sorted({mention.number for mention in mentions}, key=lambda n: (view.memories[n].at, n))[-limit:]
    links = view.reader.links(view.owner, numbers)
    view.check(link.earlier for link in links)
    follows: dict[int, dict[str, str]] = {number: {} for number in numbers}
    for link in links:
        if link.number in follows and link.earlier in view.memories:
            follows[link.number][link.kind] = view.memories[link.earlier].id
    said = {node.perception.number: node.perception for node in read_nodes(view.connection, view.owner, numbers)}
    events = [
        Event(memory=record, intent=said[number].intent, sentiment=said[number].sentiment, follows=follows[number])
        for number, record in view.records(numbers).items()
    ]
    return Timeline(entity=next(iter(view.entities(mentions).values())), events=events)


def all_entities(view: View, *, set_aside: bool) -> list[Entity]:
    """Return the entities, strongest first. Weak ones that have no relation are left out, unless asked for."""
    claims = view.visible(read_claims(view.connection, view.owner, None))
    view.all_keys({claim.subject for claim in claims if claim.predicate == SAME_AS})
    related = {view.canonical(key) for claim in claims for key in (claim.subject, claim.object)}
    entities = view.entities(view.visible(LedgerGraph(view.connection).mentions_in(view.owner, None)))
    kept = (e for key, e in entities.items() if set_aside or key in related or e.strength >= _SET_ASIDE_BELOW)
    return sorted(kept, key=lambda entity: (-entity.strength, -len(entity.memory_ids), entity.name))


def _claims_around(view: View, starts: set[str], walk: Walk) -> set[Claim]:
    claims: set[Claim] = set()
    reached, frontier = set(starts), starts
    for _ in range(walk.depth):
        found = view.claims(frontier, walk.predicates)
        claims.update(claim for claim in found if claim.subject != claim.object)
        frontier = {key for claim in found for key in (claim.subject, claim.object)} - reached
        reached |= frontier
    return claims


def _relevance(view: View, edges: Collection[Ends], walk: Walk) -> dict[str, float]:
    """Say how near each edge's object is to the query, by name or by meaning."""
    keys = sorted({target for _, _, target in edges})
    near = {}
    if walk.vector is not None:
        vectors = read_entity_vectors(view.connection, view.owner, keys)
        near = {key: max(float(vector @ walk.vector), 0.0) for key, vector in vectors.items()}
    return near | dict.fromkeys(map(view.canonical, walk.seeds), 1.0)


def _best_paths(edges: dict[Ends, Edge], starts: set[str], near: dict[str, float], walk: Walk) -> list[list[Ends]]:
    """Reach each edge by a shortest path, keep the best, and drop those that only begin another."""
    way_to: dict[str, list[Ends]] = {key: [] for key in starts}
    paths: dict[Ends, list[Ends]] = {}
    strongest_first = sorted(edges, key=lambda ends: (-edges[ends].strength, ends))
    for _ in range(walk.depth):
        known = dict(way_to)
        for ends in strongest_first:
            for here, there in ((ends[0], ends[2]), (ends[2], ends[0])):
                if here in known and ends not in paths:
                    paths[ends] = [*known[here], ends]
                    way_to.setdefault(there, paths[ends])

    def worth(ends: Ends) -> float:
        relevance = _UNRELATED + near.get(ends[0], 0.0) / 2 + near.get(ends[2], 0.0)
        return float(relevance * (1 + edges[ends].strength) * _WORTH_OF_A_HOP ** len(paths[ends]))

    best = [paths[ends] for ends in sorted(paths, key=worth, reverse=True)[: walk.limit]]
    on_the_way = {ends for path in best for ends in path[:-1]}
    return [path for path in best if path[-1] not in on_the_way]


def _causes(view: View, walk: Walk) -> list[Cause]:
    numbers = sorted({mention.number for mention in view.mentions(walk.seeds, _SOURCES_SHOWN)})
    links = view.visible([link for link in view.reader.links(view.owner, numbers) if link.kind == "cause"])
    view.check(link.earlier for link in links)
    links = [link for link in links if link.earlier in view.memories][-walk.limit :]
    records = view.records({number for link in links for number in (link.number, link.earlier)})
    found = [Cause(cause=records[link.earlier], effect=records[link.number]) for link in links]
    return [link for link in found if walk.history or not (link.cause.superseded or link.effect.superseded)]

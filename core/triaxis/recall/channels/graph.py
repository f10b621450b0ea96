"""The graph channel: memories tied to the query through entities."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import Floats, Ints, Mask, top
from triaxis.graph.entities import CERTAIN
from triaxis.graph.lexicon import key_of
from triaxis.graph.overlay import GraphOverlay
from triaxis.graph.pagerank import personalised_pagerank
from triaxis.graph.seeds import named_keys
from triaxis.graph.server import GraphServer
from triaxis.graph.store import SAME_AS, GraphReader, GraphUnavailableError
from triaxis.ledger.owners import Head
from triaxis.recall.channels.base import Finding, Search, Signals
from triaxis.recall.query import Query
from triaxis.recall.shortlist import Shortlist
from triaxis.services import Services

# The walk's size is bounded by these, so it takes the same time in a graph of any size.
_FIRST_HITS = 20
_MOST_SEEDS = 8
_ROWS_PER_SEED = 16
_SMALLEST_GRAPH = 8
_SHARPNESS = 5.0
# Single words are a little like any query.
_BACKGROUND = 0.15


class _Mentions(NamedTuple):
    """The mentions in some rows. `place` and `which` have a value for each mention, the rest one for each entity."""

    place: Ints
    which: Ints
    is_news: Mask
    entities: Ints
    rarity: Floats
    closeness: Floats


def search_graph(search: Search, found: dict[str, Finding]) -> Finding | None:
    """Spread from the entities that the query names or means, and from the best first hits."""
    graph = search.overlay(GraphOverlay)
    if len(graph.codes) < _SMALLEST_GRAPH:
        return None
    named = graph.named(_query_keys(search.query))[:_MOST_SEEDS]
    hits, liking = _first_hits(found)
    near = _mentions(search, graph, hits)
    meant = near.entities[top(near.closeness * near.rarity, _MOST_SEEDS)].tolist()
    seeds = {*named, *meant}
    if not seeds:
        return None
    rows = np.union1d(hits, graph.latest_rows(seeds, _ROWS_PER_SEED))
    if search.visible is not None:
        rows = rows[search.visible[rows]]
    is_named = np.zeros(len(graph.counts), bool)
    is_named[named] = True
    around = _mentions(search, graph, rows)
    memory_seeds = np.zeros(len(rows))
    memory_seeds[np.searchsorted(rows, hits)] = liking
    entity_seeds = np.maximum(around.closeness, 0.6 * is_named[around.entities]) ** 3 * around.rarity
    ranks, _ = personalised_pagerank(
        around.place,
        around.which,
        rarity=around.rarity,
        counts=graph.counts[around.entities],
        memory_seeds=memory_seeds,
        entity_seeds=entity_seeds / max(entity_seeds.sum(), 1e-9),
    )
    gained = np.maximum(ranks - 0.5 * memory_seeds, 0)
    spread = np.zeros(len(search.memories), np.float32)
    spread[rows] = np.sqrt(gained / max(gained.max(initial=0), 1e-9))
    scores = search.only_visible(spread)

    def signals(shortlist: Shortlist) -> Signals:
        said = _mentions(search, graph, shortlist.rows)

        def best(values: Floats | Mask) -> Floats:
            highest = np.zeros(len(shortlist), np.float32)
            np.maximum.at(highest, said.place, values.astype(np.float32))
            return highest

        def total(values: Floats | Mask) -> Floats:
            return np.log1p(np.bincount(said.place, values, len(shortlist)))

        closeness, rarity = said.closeness[said.which], said.rarity[said.which]
        literal = graph.with_words(search.query.terms)[said.entities][said.which]
        isname = graph.is_name[said.entities][said.which]
        by_row = np.zeros(len(search.memories) + 1, np.float32)
        by_row[shortlist.rows] = best(closeness * rarity)
        own, before, after = by_row[shortlist.around[:3]]
        features: dict[str, Floats | Mask] = {
            "rank": scores[shortlist.rows],
            "meaning": best(closeness),
            "rare_meaning": own,
            "before": before,
            "after": after,
            "other_words": best(closeness * ~literal),
            "news_meaning": best(closeness * said.is_news),
            "news": total(rarity * said.is_news),
            "entities": total(np.ones(len(rarity))),
            "named": best(is_named[said.entities][said.which] * rarity),
            "names": best(isname * rarity * said.is_news),
            "name_meaning": best(isname * closeness * ~literal * rarity),
            "other_news": best(closeness * ~literal * said.is_news * rarity),
            "literal_news": best(literal * said.is_news * rarity),
            "other_total": total(closeness * ~literal * rarity),
        }
        return Signals(features)

    return Finding(scores, rows[top(scores[rows], search.request.depth // 4)], signals)


def graph_candidates(
    services: Services, connection: Connection, head: Head, query: Query, found: list[int]
) -> list[int]:
    """Return the memories that an excerpt needs for this channel, given those that the others chose.

    Raises:
        GraphUnavailableError: The graph server is down or has lost its copy. The channel then works on the
            memories that the others chose.
    """

    def neighbourhood(graph: GraphReader) -> list[int]:
        keys = _query_keys(query)
        aliases = graph.claims(head.owner, keys, [SAME_AS], _MOST_SEEDS)
        keys += [key for claim in aliases for key in (claim.subject, claim.object)]
        # The entities that recur among the others' choices stand in for those that the query means.
        mentions = graph.mentions_in(head.owner, found)
        shared = Counter(
            mention.entity
            for mention in mentions
            if mention.confidence < CERTAIN and set(mention.entity.split()) & query.terms.keys()
        )
        keys += [key for key, _ in shared.most_common(_MOST_SEEDS)]
        return [mention.number for mention in graph.mentions_of(head.owner, keys, _ROWS_PER_SEED)]

    numbers, trouble = services.part(GraphServer).read(connection, head, neighbourhood)
    if trouble:
        raise GraphUnavailableError(trouble)
    return numbers


def _query_keys(query: Query) -> list[str]:
    speakers = {key_of(name) for name in query.speakers}
    return [key for key in named_keys(query.text_to_embed, [None, *query.speakers]) if key not in speakers]


def _first_hits(found: dict[str, Finding]) -> tuple[Ints, Floats]:
    """Return the rows that the earlier channels like best, and each one's share of their liking."""
    rows = np.unique(np.concatenate([np.zeros(0, np.intp), *(finding.nominees for finding in found.values())]))
    scores = sum((finding.scores[rows] for finding in found.values()), start=np.zeros(len(rows)))
    best = top(scores, _FIRST_HITS)
    odds = np.exp(_SHARPNESS * scores[best])
    return rows[best], odds / max(odds.sum(), 1.0)


def _mentions(search: Search, graph: GraphOverlay, rows: Ints) -> _Mentions:
    place, codes, is_news = graph.mentions(rows)
    entities, which = np.unique(codes, return_inverse=True)
    size = search.memories.statistics([])[0] + 1
    rarity = np.maximum(1 - np.log(graph.counts[entities]) / np.log(size), 1e-3)
    closeness = np.zeros(len(entities))
    if search.embedded:
        vector, reading = search.embedded
        scaled = (graph.cosines(entities, vector) - reading.floor) / (1 - reading.floor)
        closeness = np.maximum(scaled - _BACKGROUND, 0) * reading.trust
    return _Mentions(place, which, is_news, entities, rarity, closeness)

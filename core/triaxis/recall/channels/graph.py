"""The graph channel: memories tied to the query through entities."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from triaxis.arrays import Floats, Ints, Mask, top
from triaxis.graph.entities import CERTAIN
from triaxis.graph.lexicon import key_of
from triaxis.graph.overlay import GraphOverlay
from triaxis.graph.pagerank import RESTART, personalised_pagerank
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
_SMALLEST_GRAPH = 8  # memories
# From "my sister" to Melanie, and on to Mel.
_ALIAS_HOPS = 2
_SHARPNESS = 5.0
# Single words are a little like any query.
_BACKGROUND = 0.15
_AS_CLOSE_AS_A_NAME = 0.6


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
    if not graph.codes or search.memories.statistics([])[0] < _SMALLEST_GRAPH:
        return None
    hits, liking = _first_hits(found)
    near = _mentions(search, graph, hits)
    meant = near.entities[top(near.closeness * near.rarity, _MOST_SEEDS)].tolist()
    named = graph.named(_query_keys(search.query))[:_MOST_SEEDS]
    if not (named or meant):
        return None
    rows = np.union1d(hits, graph.latest_rows({*named, *meant}, _ROWS_PER_SEED))
    if search.visible is not None:
        rows = rows[search.visible[rows]]
    memory_seeds = np.zeros(len(rows))
    memory_seeds[np.searchsorted(rows, hits)] = liking
    spread = np.zeros(len(search.memories), np.float32)
    spread[rows] = _walk(graph, _mentions(search, graph, rows), memory_seeds, named)
    scores = search.only_visible(spread)

    def signals(shortlist: Shortlist) -> Signals:
        return Signals({"rank": scores[shortlist.rows], **_features(search, graph, shortlist)})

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
        for _ in range(_ALIAS_HOPS):
            aliases = graph.claims(head.owner, keys, [SAME_AS], _MOST_SEEDS * _ROWS_PER_SEED)
            keys += {key for claim in aliases for key in (claim.subject, claim.object)}.difference(keys)
        # Entities that share a word with the query stand in for those that it means.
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


def _walk(graph: GraphOverlay, around: _Mentions, memory_seeds: Floats, named: list[int]) -> Floats:
    """Return what each row gains through its entities, scaled so that the best gains 1."""
    is_named = (around.entities[:, None] == named).any(axis=1)
    entity_seeds = np.maximum(around.closeness, _AS_CLOSE_AS_A_NAME * is_named) ** 3 * around.rarity
    ranks = personalised_pagerank(
        around.place,
        around.which,
        rarity=around.rarity,
        counts=graph.counts[around.entities],
        memory_seeds=memory_seeds,
        entity_seeds=entity_seeds / max(entity_seeds.sum(), 1e-9),
    )
    gained = np.maximum(ranks - RESTART * memory_seeds, 0)
    scaled: Floats = np.sqrt(gained / max(gained.max(initial=0), 1e-9))
    return scaled


def _features(search: Search, graph: GraphOverlay, shortlist: Shortlist) -> dict[str, Floats]:
    """Say how near each candidate's entities are to the query, and whether they are new to its session."""
    said = _mentions(search, graph, shortlist.rows)
    closeness, rarity = said.closeness[said.which], said.rarity[said.which]
    in_other_words = ~graph.with_words(search.query.terms)[said.entities][said.which]

    def best(values: Floats) -> Floats:
        highest = np.zeros(len(shortlist), values.dtype)
        np.maximum.at(highest, said.place, values)
        return highest

    by_row = np.zeros(len(search.memories) + 1, np.float32)
    by_row[shortlist.rows] = best(closeness * rarity)
    own, before = by_row[shortlist.around[:2]]
    return {
        "meaning": best(closeness),
        "rare_meaning": own,
        "before": before,
        "other_words": best(closeness * in_other_words),
        "news_meaning": best(closeness * said.is_news),
        "news": np.log1p(np.bincount(said.place, rarity * said.is_news, len(shortlist))),
        "entities": np.log1p(np.bincount(said.place, minlength=len(shortlist))),
    }

"""One recall, from the request to the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from triaxis.arrays import Floats
from triaxis.domains.ranking import domain_shares
from triaxis.domains.routers import Router, chosen_router
from triaxis.domains.routing import route
from triaxis.domains.usage import RoutingLog
from triaxis.errors import EmbedderError, describe
from triaxis.knowledge.beliefs import View
from triaxis.knowledge.following import follow_facts
from triaxis.knowledge.profile import profile_for
from triaxis.ledger.owners import Head
from triaxis.model.predictions import Prediction
from triaxis.predictions.served import ServedPredictions
from triaxis.recall.candidates import Candidates
from triaxis.recall.channels.base import QueryVector, Search
from triaxis.recall.channels.prospective import search_predictions
from triaxis.recall.evidence import Evidence, gather, optional
from triaxis.recall.expansion import expand
from triaxis.recall.focus import with_focus
from triaxis.recall.hits import choose_hits, demotions, is_echo
from triaxis.recall.query import Query, read_query
from triaxis.recall.ranking import reciprocal_ranks
from triaxis.recall.request import Request
from triaxis.recall.result import Recall
from triaxis.recall.sources import source_for
from triaxis.recall.visibility import visible_rows
from triaxis.services import Services
from triaxis.strength.ranking import strength_shares, withhold_from_context
from triaxis.strength.usage import UsageLog
from triaxis.telemetry import RECORD_COUNT, span


def note_served(services: Services, head: Head, request: Request, found: Recall) -> None:
    """Buffer what a user was given, for background work to learn from."""
    if found.spaces:
        found = found.model_copy(update={"hits": [hit for hit in found.hits if hit.id not in found.spaces]})
    services.part(RoutingLog).served(head, request, found)
    services.part(UsageLog).served(head, request, found)
    if found.predictions:
        services.part(ServedPredictions).served(head, request, found.predictions)


class Recaller:
    """Answers one request for one owner."""

    def __init__(self, services: Services, head: Head, request: Request) -> None:
        self._services = services
        self._head = head
        self._request = request
        self._degraded: dict[str, str] = {}
        self._fresh_vectors: dict[int, Floats] = {}
        self._router: Router | None = None
        if services.enabled("routing"):
            with optional("routing", self._degraded):
                self._router = chosen_router(services, head, request)
        self._source = source_for(services, head, request, self._degraded)

    def recall(self) -> Recall:
        """Search, rank, follow the facts and choose the hits, leaving no trace."""
        enabled = self._services.enabled
        with self._searching() as (search, evidence):
            view, candidates = View(search), self._ranked(evidence)
            if enabled("facts"):
                candidates = follow_facts(view, candidates, evidence)
            profile = profile_for(view)
            return Recall(
                hits=choose_hits(search, candidates, view.outdated_clauses),
                profile=profile.entries if enabled("profile") else [],
                conflicts=profile.conflicts,
                predictions=self._predictions(search),
                activation=search.route.activation,
                degraded=self._degraded,
                unembedded=len(search.memories) - np.count_nonzero(search.memories["embedded"]),
            )

    @contextmanager
    def evidence(self) -> Iterator[Evidence | None]:
        """Lend what the channels found, which is valid while the block runs."""
        with self._searching() as (_, evidence):
            yield evidence

    @contextmanager
    def _searching(self) -> Iterator[tuple[Search, Evidence | None]]:
        query = read_query(self._request.text, self._request.now, self._source.speakers)
        query = with_focus(query, self._services, self._head, self._request)
        embedded = self._embed(query)
        if self._services.settings.pseudo_relevance_feedback:
            with self._search(query, embedded) as first:
                if evidence := gather(first, self._degraded):
                    query, embedded = expand(evidence, self._ranked(evidence).scores)
        with self._search(query, embedded) as search:
            yield search, gather(search, self._degraded)

    def _embed(self, query: Query) -> QueryVector | None:
        """Embed the query, and beside it the newest memories that the worker has not reached."""
        embeddings = self._services.embeddings
        backlog = self._source.backlog(self._services.settings.recall_backlog)
        embedded = None
        try:
            with span("embed", {RECORD_COUNT: 1 + len(backlog)}):
                query_vector = embeddings.prepare(lambda: embeddings.query(query.text_to_embed))
                if backlog:
                    vectors = embeddings.start(lambda: embeddings.documents([row.text for row in backlog], keep=True))
                embedded = QueryVector(query_vector(), embeddings.profile().reading(query.language))
                if backlog:
                    self._fresh_vectors = dict(zip((row.number for row in backlog), vectors(), strict=True))
        except EmbedderError as error:
            self._degraded["backlog" if embedded else "vector"] = describe(error)
        return embedded

    @contextmanager
    def _search(self, query: Query, embedded: QueryVector | None) -> Iterator[Search]:
        fresh = self._fresh_vectors
        memories = self._source.load(query, embedded.vector if embedded else None, [*fresh, *query.focus])
        with memories.lock:
            if known := [number for number in fresh if number in memories.row_of]:
                memories.set_vectors([memories.row_of[number] for number in known], np.array([fresh[n] for n in known]))
            search = Search(
                self._services, self._request, query, embedded, memories, visible_rows(memories, self._request)
            )
            if self._router:
                with optional("routing", self._degraded):
                    search = replace(search, route=route(search, self._router))
            yield search

    def _ranked(self, evidence: Evidence | None) -> Candidates:
        if evidence is None:
            return Candidates()
        fused = reciprocal_ranks(evidence.scores) if self._services.settings.fusion == "rrf" else evidence.shares
        shares = fused | {"demoted": demotions(evidence)} | strength_shares(evidence) | domain_shares(evidence)
        evidence.relevant[is_echo(shares["demoted"])] = False
        withhold_from_context(evidence, shares)
        return Candidates(
            evidence.shortlist.rows, evidence.relevant, tuple(shares), np.array([*shares.values()], float)
        )

    def _predictions(self, search: Search) -> list[Prediction]:
        if self._services.enabled("prospective"):
            with optional("prospective", self._degraded):
                return search_predictions(search)
        return []

"""`subgraph`, `timeline` and `entities`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from triaxis.arrays import Floats
from triaxis.errors import EmbedderError, InvalidInputError, describe
from triaxis.front.base import Front, async_twin
from triaxis.graph import explore
from triaxis.graph.entities import speaker_named
from triaxis.graph.lexicon import vocabulary
from triaxis.graph.meaning import INTENTS
from triaxis.graph.result import Subgraph
from triaxis.graph.seeds import exact_keys, named_keys
from triaxis.graph.server import GraphServer
from triaxis.graph.view import Moment, View
from triaxis.language.cues import Trait, traits
from triaxis.ledger.graph import LedgerGraph
from triaxis.ledger.memories import read_totals
from triaxis.ledger.owners import Head
from triaxis.model.checks import count, identifier, parse
from triaxis.model.graph import Entity, Timeline
from triaxis.model.times import When, moment, to_micros
from triaxis.model.where import Where
from triaxis.telemetry import span

AnswerT = TypeVar("AnswerT", Subgraph, Timeline)

_MOST_HOPS = 4
_MOST_RESULTS = 1000
_MOST_QUERY_CHARS = 2000


class Graph(Front):
    """The memory graph. It is built in the background, so it shows a message once that has been consolidated."""

    def subgraph(
        self,
        query: str,
        *,
        user_id: str,
        intent: str | None = None,
        relations: Collection[str] | None = None,
        depth: int = 2,
        limit: int = 20,
        history: bool = False,
        now: When | None = None,
        as_of: When | None = None,
        where: Where | Mapping[str, Any] | None = None,
    ) -> Subgraph:
        """Return the relations around the entities that a query names.

        Args:
            query: A question, a task, or just some names.
            user_id: Whose graph to read.
            intent: `recommend`, `plan` or `explain`, which chooses the relations to follow.
            relations: The relations to follow, in place of an intent. With neither, all are followed.
            depth: The most edges in a path.
            limit: The most paths.
            history: Include relations that have ended.
            now: The time up to which strength has faded.
            as_of: Read the graph as it stood at this time.
            where: Use only the memories that pass this filter.
        """
        with span("subgraph"):
            query, predicates = self._query_text(query, user_id), self._predicates(intent, relations)
            depth, limit = count(depth, "depth", most=_MOST_HOPS), count(limit, "limit", most=_MOST_RESULTS)
            at = self._moment(now, as_of, where)
            if not (head := self._head(user_id)):
                return Subgraph()
            speakers, selves = self._speakers(head)
            is_personal = intent in ("recommend", "plan") or traits(query) & Trait.FIRST_PERSON
            degraded: dict[str, str] = {}
            walk = explore.Walk(
                seeds=named_keys(query, speakers),
                selves=[speaker_named(name).key for name in selves if is_personal],
                vector=self._meaning_of(query, degraded),
                predicates=predicates,
                depth=depth,
                limit=limit,
                history=history,
            )
            return self._explore(head, at, lambda view: explore.subgraph(view, walk), degraded)

    def timeline(
        self,
        entity: str,
        *,
        user_id: str,
        limit: int = 100,
        now: When | None = None,
        as_of: When | None = None,
        where: Where | Mapping[str, Any] | None = None,
    ) -> Timeline:
        """Return the latest memories that mention an entity under any of its names, oldest first."""
        with span("timeline"):
            entity, limit = identifier(entity, "entity"), count(limit, "limit", most=_MOST_RESULTS)
            at = self._moment(now, as_of, where)
            if not (head := self._head(user_id)):
                return Timeline()
            keys = exact_keys(entity, self._speakers(head)[1])
            return self._explore(head, at, lambda view: explore.timeline(view, keys, limit), {})

    def entities(
        self,
        *,
        user_id: str,
        type: str | None = None,
        set_aside: bool = False,
        now: When | None = None,
        as_of: When | None = None,
        where: Where | Mapping[str, Any] | None = None,
    ) -> list[Entity]:
        """Return a user's entities, strongest first. `set_aside` includes those that are weak and have no relation."""
        with span("entities"):
            at = self._moment(now, as_of, where)
            if not (head := self._head(user_id)):
                return []
            with self._services.database.snapshot() as connection:
                view = View(LedgerGraph(connection), connection, head.owner, at)
                found = explore.all_entities(view, set_aside=set_aside)
            return [entity for entity in found if type in (None, entity.type)]

    asubgraph = async_twin(subgraph)
    atimeline = async_twin(timeline)
    aentities = async_twin(entities)

    def _explore(self, head: Head, at: Moment, ask: Callable[[View], AnswerT], degraded: dict[str, str]) -> AnswerT:
        server = self._services.part(GraphServer)
        with self._services.database.snapshot() as connection:
            answer, trouble = server.read(connection, head, lambda graph: ask(View(graph, connection, head.owner, at)))
        return answer.model_copy(update={"degraded": degraded | ({"graph": trouble} if trouble else {})})

    def _predicates(self, intent: str | None, relations: Collection[str] | None) -> Collection[str]:
        known = [*vocabulary("relations"), *self.settings.relation_types]
        if relations is None:
            if intent not in (None, *INTENTS):
                raise InvalidInputError(f"intent must be one of {', '.join(INTENTS)}, not {intent!r}")
            return INTENTS[intent] if intent else known
        if intent is not None:
            raise InvalidInputError("Give an intent or a list of relations, not both.")
        if not isinstance(relations, Collection) or not relations or any(name not in known for name in relations):
            raise InvalidInputError(f"relations must be a list of some of {', '.join(known)}")
        return relations

    def _moment(self, now: When | None, as_of: When | None, where: Where | Mapping[str, Any] | None) -> Moment:
        return Moment(
            present=to_micros(self._services.clock()),
            now=to_micros(self._now(now)),
            as_of=None if as_of is None else to_micros(moment(as_of, "as_of")),
            where=Where() if where is None else parse(Where, where, "where"),
        )

    def _speakers(self, head: Head) -> tuple[list[str | None], list[str | None]]:
        """Return all who spoke, and those whom "I" can mean: the unnamed user, and a named one if there is just one."""
        with self._services.database.read() as connection:
            named = read_totals(connection, head.owner).speakers
        return [None, *named], [None, *named] if len(named) == 1 else [None]

    def _meaning_of(self, query: str, degraded: dict[str, str]) -> Floats | None:
        embeddings = self._services.embeddings
        try:
            return embeddings.start(lambda: embeddings.query(query[:_MOST_QUERY_CHARS]))()
        except EmbedderError as error:
            degraded["vector"] = describe(error)
            return None

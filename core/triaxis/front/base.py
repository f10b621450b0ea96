"""Opening and closing a store, and what every group of methods shares."""

import asyncio
import os
import weakref
from collections.abc import Callable, Coroutine, Mapping, Sequence
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pydantic import ValidationError

from triaxis.consolidation.worker import Worker
from triaxis.embedding.onnx import OnnxEmbedder
from triaxis.embedding.service import Embeddings
from triaxis.erasure.janitor import Janitor
from triaxis.errors import ConfigurationError, LimitError
from triaxis.front import forks
from triaxis.indexing import Indexing
from triaxis.ledger.database import Database
from triaxis.ledger.owners import Head, find_head
from triaxis.ledger.places import open_database
from triaxis.llm import Llm, open_llm
from triaxis.model.checks import clean_text, identifier
from triaxis.model.times import Clock, When, moment, system_clock
from triaxis.privacy.guard import Guard
from triaxis.recall.cache import WorkingSets
from triaxis.recall.query import END_CHARS, both_ends
from triaxis.recall.request import Reranker
from triaxis.services import Services
from triaxis.settings import Settings
from triaxis.switches import check_switches

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

_inherited: list[object] = []


def async_twin(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, R]]:
    """Return a method's async form, which runs the same code on a thread."""

    @wraps(method)
    async def twin(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = await asyncio.to_thread(getattr(self, method.__name__), *args, **kwargs)
        return result

    twin.__name__ = f"a{method.__name__}"
    return twin


class Front:
    """An open store."""

    def __init__(
        self,
        place: str | os.PathLike[str],
        *,
        embedder: object | None = None,
        llm: object | None = None,
        reranker: Reranker | None = None,
        spaces: str | Sequence[str] = (),
        settings: Settings | Mapping[str, Any] | None = None,
        clock: Clock = system_clock,
        create: bool = True,
    ) -> None:
        """Open a store, creating it if need be.

        Args:
            place: A folder, or a `postgresql://` URL. Its `?schema=` names the store, by default `triaxis`.
            embedder: A LangChain, LlamaIndex or sentence-transformers model, or a function from texts to vectors.
                The default runs locally.
            llm: An `Endpoint`, a LangChain or LlamaIndex model, or a function from instructions and data to text.
                Only background work uses it. By default it comes from the `llm_*` settings, or there is none.
            reranker: Reorders the best hits of each recall.
            spaces: Shared knowledge that every recall searches too.
            settings: Overrides for `TRIAXIS_*` variables and the defaults.
            clock: The source of the present time.
            create: Whether to create the store if it is not there.

        Raises:
            StorageError: The place cannot be used, or holds a store from a newer version.
        """
        self.settings = settings = _read_settings(settings)
        if embedder is None:
            embedder = OnnxEmbedder(settings.embedding_model, file=settings.embedding_file)
        check_switches(settings.disabled)
        self._embedder, self._llm = embedder, llm
        self._reranker = reranker
        self._spaces = spaces
        model = open_llm(llm, settings)
        database = open_database(place, settings, create=create)
        indexing = Indexing(database, settings)
        if not indexing.exists:
            self.settings = settings.model_copy(update={"vector_index": None})
        self._services = self._assemble(database, indexing, model, clock)
        self._start()
        forks.watch(self, database)

    def close(self) -> None:
        """Go on with background work for up to `Settings.drain_seconds`, then release everything."""
        if self._finalizer.detach():
            _shut_down(self._worker, self._services, self.settings.drain_seconds if self._has_written else 0.0)

    aclose = async_twin(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _assemble(self, database: Database, indexing: Indexing, llm: Llm | None, clock: Clock) -> Services:
        embeddings = Embeddings(self._embedder, database, patience=self.settings.embed_seconds)
        return Services(
            settings=self.settings,
            clock=lambda: moment(clock(), "the clock's time"),
            database=database,
            embeddings=embeddings,
            indexing=indexing,
            cache=WorkingSets(database, embeddings, budget=self.settings.cache_bytes),
            llm=llm,
        )

    def _start(self) -> None:
        self._has_written = False
        self._worker = Worker(self._services)
        self._finalizer = weakref.finalize(self, _shut_down, self._worker, self._services, 0.0)
        self._guard = self._services.part(Guard)
        self._services.part(Janitor)  # this process must clear what any process erases
        if self.settings.worker:
            self._worker.start()

    def _after_fork(self) -> None:
        """Replace the threads, locks, caches, buffers and connections that a child inherits."""
        if not self._finalizer.detach():
            return
        services = self._services
        services.database.after_fork()
        services.indexing.after_fork()
        fresh = self._assemble(services.database, services.indexing, open_llm(self._llm, self.settings), services.clock)
        # The parent's parts are kept, since a client that is collected may say goodbye on the parent's connection.
        _inherited.append(vars(services).copy())
        # In place, because adapters hold on to these objects.
        vars(services).update(vars(fresh))
        for name in vars(self).keys() & {"checkpoints", "items"}:
            getattr(self, name).after_fork()
        self._start()

    def _head(self, user_id: str) -> Head | None:
        name = identifier(user_id, "user_id")
        with self._services.database.read() as connection:
            return find_head(connection, name)

    def _query_text(self, query: object, user_id: str, name: str = "query") -> str:
        """Check a query and mask it, since it goes to the embedder and may be logged."""
        most = self.settings.limits.message_chars
        if isinstance(query, str) and len(query) > most:
            raise LimitError(f"{name} has {len(query):,} characters; the limit is {most:,} (limits.message_chars).")
        # The margin keeps a secret whole for the detector, wherever the query is cut afterwards.
        text = both_ends(clean_text(query, name), 2 * END_CHARS)
        return both_ends(self._guard.protect(text, identifier(user_id, "user_id")), END_CHARS)

    def _now(self, now: When | None) -> datetime:
        return self._services.clock() if now is None else moment(now, "now")


def _shut_down(worker: Worker, services: Services, drain_seconds: float) -> None:
    try:
        worker.stop(drain_seconds)
    finally:
        services.close()


def _read_settings(given: Settings | Mapping[str, Any] | None) -> Settings:
    if not isinstance(given, Settings | Mapping | None):
        raise ConfigurationError(f"settings must be a Settings or a dict, not {type(given).__name__}")
    try:
        return given if isinstance(given, Settings) else Settings(**(given or {}))
    except ValidationError as error:
        problem = error.errors()[0]
        raise ConfigurationError(f"setting {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None

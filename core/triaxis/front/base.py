"""Opening and closing a store, and what every group of methods shares."""

import asyncio
import os
import weakref
from collections.abc import Callable, Coroutine, Mapping, Sequence
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pydantic import ValidationError

from triaxis.consolidation.worker import Worker
from triaxis.embedding.onnx import OnnxEmbedder
from triaxis.embedding.service import Embeddings
from triaxis.erasure.janitor import Janitor
from triaxis.errors import ConfigurationError, LimitError
from triaxis.indexing import Indexing
from triaxis.ledger.database import Database
from triaxis.ledger.owners import Head, find_head
from triaxis.llm import open_llm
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
    ) -> None:
        """Open the store in a folder, creating it if need be.

        Args:
            place: The folder.
            embedder: A LangChain, LlamaIndex or sentence-transformers model, or a function from texts to vectors.
                The default runs locally.
            llm: An `Endpoint`, a LangChain or LlamaIndex model, or a function from instructions and data to text.
                Only background work uses it. By default it comes from the `llm_*` settings, or there is none.
            reranker: Reorders the best hits of each recall.
            spaces: Shared knowledge that every recall searches too.
            settings: Overrides for `TRIAXIS_*` variables and the defaults.
            clock: The source of the present time.

        Raises:
            StorageError: The folder cannot be used, or holds a store from a newer version.
        """
        self.settings = settings = _read_settings(settings)
        if embedder is None:
            embedder = OnnxEmbedder(settings.embedding_model, file=settings.embedding_file)
        check_switches(settings.disabled)
        model = open_llm(llm, settings)
        database = Database(_folder(place), lock_seconds=settings.lock_seconds)
        embeddings = Embeddings(embedder, database, patience=settings.embed_seconds)
        self._services = Services(
            settings=settings,
            clock=lambda: moment(clock(), "the clock's time"),
            database=database,
            embeddings=embeddings,
            indexing=Indexing(database, settings),
            cache=WorkingSets(database, embeddings, budget=settings.cache_bytes),
            llm=model,
        )
        self._reranker = reranker
        self._spaces = spaces
        self._has_written = False
        self._worker = Worker(self._services)
        self._finalizer = weakref.finalize(self, _shut_down, self._worker, self._services, 0.0)
        self._guard = self._services.part(Guard)
        self._services.part(Janitor)  # this process must clear what any process erases
        if settings.worker:
            self._worker.start()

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


def _folder(place: object) -> Path:
    if not isinstance(place, str | os.PathLike) or not (name := os.fspath(place)).strip() or "\0" in name:
        raise ConfigurationError(f"A store's place must be the path of a folder, not {place!r}.")
    if "://" in name or name == ":memory:":
        raise ConfigurationError("A store's place must be a folder; database URLs are not supported.")
    return Path(name).expanduser().absolute()

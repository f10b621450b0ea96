"""The parts of an open store, which the write path, recall and consolidation steps share."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from threading import RLock
from typing import Protocol, TypeVar, cast
from weakref import WeakSet

from triaxis.embedding.service import Embeddings
from triaxis.indexing import Indexing
from triaxis.ledger.database import Database
from triaxis.llm import Llm
from triaxis.model.times import Clock
from triaxis.recall.cache import WorkingSets
from triaxis.settings import Settings


class Part:
    """Something that a feature keeps while a store is open, such as a connection or a buffer."""

    def __init__(self, services: "Services") -> None:
        self.services = services

    def flush(self) -> None:
        """Write what is buffered. It is called before background work."""

    def close(self) -> None:
        """Release what is held. The ledger is still open."""


class Cache(Protocol):
    """Something that keeps users' text in memory."""

    def clear(self) -> None:
        """Let go of all of it."""


PartT = TypeVar("PartT", bound=Part)


@dataclass(frozen=True)
class Services:
    """One open store."""

    settings: Settings
    clock: Clock
    database: Database
    embeddings: Embeddings
    indexing: Indexing
    cache: WorkingSets
    llm: Llm | None = None
    _parts: dict[type[Part], Part] = field(default_factory=dict)
    _parts_lock: RLock = field(default_factory=RLock)
    _caches: WeakSet[Cache] = field(default_factory=WeakSet)

    def enabled(self, name: str) -> bool:
        """Say whether a channel, step or mechanism is on."""
        return name not in self.settings.disabled

    def part(self, kind: type[PartT]) -> PartT:
        """Return the store's one instance of a part, making it on first use."""
        with self._parts_lock:
            if kind not in self._parts:
                self._parts[kind] = kind(self)
            return cast(PartT, self._parts[kind])

    def clear_on_erasure(self, cache: Cache) -> None:
        """Have a cache cleared after each erasure by any process, for as long as it lives."""
        with self._parts_lock:
            self._caches.add(cache)

    def drop_erased(self) -> None:
        """Free whatever may still hold erased text in this process."""
        self.cache.drop_outdated()
        self.embeddings.drop_recent()
        with self._parts_lock:
            caches = list(self._caches)
        for cache in caches:
            cache.clear()

    def flush(self) -> None:
        """Write what the parts have buffered."""
        for part in list(self._parts.values()):
            part.flush()

    def close(self) -> None:
        """Release threads, memory and files."""
        with ExitStack() as closing:
            for held in (self.database, self.indexing, self.embeddings, self.cache, self.llm, *self._parts.values()):
                if held is not None:
                    closing.callback(held.close)

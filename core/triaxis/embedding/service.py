"""A store's embedder, checked against the one that made its vectors and kept from stalling recall."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Lock
from typing import TypeVar

import numpy as np
from cachetools import FIFOCache
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from triaxis.arrays import Floats, unit
from triaxis.embedding.embedder import as_embedder, name_of
from triaxis.embedding.onnx import OnnxEmbedder
from triaxis.embedding.pool import DaemonPool
from triaxis.embedding.profile import EmbedderProfile, fingerprint_text, measure
from triaxis.errors import EmbedderError, EmbedderMismatchError, TriaxisError
from triaxis.ledger.database import Database
from triaxis.ledger.info import read_info, write_info

T = TypeVar("T")

_PROFILE = "embedder"
_REST_SECONDS = 10.0


class Embeddings:
    """Vectors of length one, from the embedder that the store was built with."""

    def __init__(self, source: object, database: Database, *, patience: float) -> None:
        self._embedder = as_embedder(source)
        self._name = name_of(source)
        self._is_local = getattr(source, "is_local", False) is True
        self._database = database
        self._patience = patience
        self._profile: EmbedderProfile | None = None
        self._pool = DaemonPool(32, "triaxis-embed")
        self._resting_until = 0.0
        self._first_use = Lock()
        self._recorded_at = 0.0  # when the profile was written to the ledger, or infinity while it is
        # Recall embeds new memories before the worker does; this spares the worker doing it again.
        self._recent: FIFOCache[str, Floats] = FIFOCache(1024)
        self._recent_lock = Lock()

    def profile(self) -> EmbedderProfile:
        """Return the store's record of this embedder, making it on first use.

        Raises:
            EmbedderMismatchError: Another embedder made the store's vectors.
        """
        if self._profile:
            return self._profile
        # One thread measures for all, unless it is stuck.
        is_first = self._first_use.acquire(timeout=self._patience)
        try:
            return self._profile or self._accept()
        finally:
            if is_first:
                self._first_use.release()

    def confirm(self, connection: Connection) -> None:
        """Check that no other process has changed the store's embedder since this one was accepted."""
        if self._profile and (stored := stored_profile(connection)) and stored.generation != self._profile.generation:
            self._require_same(stored, np.array(self._profile.fingerprint))
            self._profile = stored

    def measure(self) -> EmbedderProfile:
        """Profile this embedder."""
        return measure(self._name, self._embed)

    def adopt(self, connection: Connection, profile: EmbedderProfile) -> EmbedderProfile:
        """Record this as the store's embedder."""
        write_info(connection, _PROFILE, profile.model_dump_json())
        self._profile = None
        return profile

    def documents(self, texts: Sequence[str], *, keep: bool = False) -> Floats:
        """Embed stored texts. With `keep`, the next call for the same texts is free."""
        self.profile()
        with self._recent_lock:
            take = self._recent.get if keep else lambda text: self._recent.pop(text, None)
            known = {text: vector for text in set(texts) if (vector := take(text)) is not None}
        if missing := list(dict.fromkeys(text for text in texts if text not in known)):
            known.update(zip(missing, self._embed(missing), strict=True))
        if keep:
            with self._recent_lock:
                self._recent.update(known)
        return np.array([known[text] for text in texts])

    def query(self, text: str) -> Floats:
        """Embed a query."""
        self.profile()
        vector: Floats = self._checked(lambda: [self._embedder.embed_query(text)], 1)[0]
        return vector

    def start(self, work: Callable[[], T]) -> Callable[[], T]:
        """Begin work that calls the embedder on another thread, and return a function that waits for it.

        The wait raises `EmbedderError` after the time limit. The embedder then rests for a while, so that
        every recall does not wait for a dead one.
        """
        began = time.monotonic()
        future: Future[T] = Future()
        if began < self._resting_until:
            future.set_exception(EmbedderError(f"The embedder {self._name} was unavailable a moment ago."))
            return future.result
        try:
            if self._profile is None and isinstance(self._embedder, OnnxEmbedder):
                self._embedder.load()  # the one-time download does not count against the limit
            future = self._pool.submit(work)
        except EmbedderError as error:
            self._resting_until = time.monotonic() + 6 * _REST_SECONDS
            future.set_exception(error)
        deadline = time.monotonic() + self._patience
        return lambda: self._wait(future, deadline)

    def prepare(self, work: Callable[[], T]) -> Callable[[], T]:
        """Like `start`, but a local model cannot hang, so its work is left to the calling thread, which is quicker."""
        return work if self._profile and self._is_local else self.start(work)

    def drop_recent(self) -> None:
        """Let go of the texts that were kept for the worker, since some may have been erased."""
        with self._recent_lock:
            self._recent.clear()

    def close(self) -> None:
        """Stop the threads, without waiting for a stuck embedder."""
        self._pool.close()

    def _accept(self) -> EmbedderProfile:
        with self._database.read() as connection:
            stored = stored_profile(connection)
        if stored:
            fingerprint = self._embed([fingerprint_text()])[0]
        else:
            measured = self.measure()
            fingerprint = np.array(measured.fingerprint)
            self._recorded_at = float("inf")
            try:
                with self._database.write() as connection:
                    stored = stored_profile(connection) or self.adopt(connection, measured)
            finally:
                self._recorded_at = time.monotonic()
        self._require_same(stored, fingerprint)
        self._profile = stored
        return stored

    def _wait(self, future: Future[T], deadline: float) -> T:
        try:
            return future.result(deadline - time.monotonic())
        except TimeoutError:
            # A wait for the ledger is not the embedder's fault.
            if (later := min(self._recorded_at, time.monotonic()) + self._patience) > time.monotonic():
                return self._wait(future, later)
            future.cancel()
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise EmbedderError(f"The embedder {self._name} took over {self._patience:g} seconds.") from None

    def _embed(self, texts: list[str]) -> Floats:
        return self._checked(lambda: self._embedder.embed_documents(texts), len(texts))

    def _checked(self, call: Callable[[], ArrayLike | list[ArrayLike]], count: int) -> Floats:
        try:
            vectors = np.asarray(call(), np.float32)
        except TriaxisError:
            raise
        except Exception as error:
            raise EmbedderError(f"The embedder {self._name} failed with {type(error).__name__}.") from error
        size = len(self._profile.fingerprint) if self._profile else vectors.size // count
        if vectors.shape != (count, size) or not size or not np.isfinite(vectors).all():
            raise EmbedderError(f"The embedder {self._name} did not return {count} finite vectors of one size.")
        return unit(vectors)

    def _require_same(self, stored: EmbedderProfile, fingerprint: Floats) -> None:
        if not stored.is_same_model(fingerprint):
            raise EmbedderMismatchError(
                f"This store's vectors were made by {stored.name} ({len(stored.fingerprint)} dimensions), and "
                f"{self._name} ({len(fingerprint)} dimensions) gives different ones. Open it with the first, "
                "or change over with `memory.reindex()` or `triaxis reindex`."
            )


def stored_profile(connection: Connection) -> EmbedderProfile | None:
    """Return the store's record of its embedder, if it has made any vectors."""
    stored = read_info(connection, _PROFILE)
    return EmbedderProfile.model_validate_json(stored) if stored else None

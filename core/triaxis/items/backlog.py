"""Giving items their vectors after they are stored, so that a write never waits for the embedder."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Lock, Thread, main_thread
from typing import Any

import numpy as np
import orjson
from sqlalchemy import ColumnElement, or_, select

from triaxis.arrays import Floats
from triaxis.embedding.profile import fingerprint_text
from triaxis.errors import EmbedderError, StorageError, describe
from triaxis.items.index import STORED_AS
from triaxis.items.writing import write_vectors
from triaxis.ledger.schema.items import items
from triaxis.services import Services

logger = logging.getLogger("triaxis")

Embed = Callable[[Sequence[str]], Floats]

_BATCH = 32
# The pause lets a chat turn finish undisturbed, and gathers writes into batches.
_PAUSE_SECONDS = 0.5
# A search finishes a backlog of up to this many times `Settings.recall_backlog`. A longer one is a bulk load.
_WORTH_FINISHING = 8
_ROWS = select(items.c.id, items.c.namespace, items.c.version, items.c.passages)


class Backlog:
    """The items that have no vectors from the store's present embedder."""

    def __init__(self, services: Services) -> None:
        self._database = services.database
        self._embeddings = services.embeddings
        self._settings = services.settings
        self._lock = Lock()
        self._is_due = self._is_running = False

    def finish(self) -> int:
        """Embed all of them, and return how many there were."""
        with self._database.read() as connection:
            if connection.scalar(select(items.c.id).where(items.c.generation >= "").limit(1)) is None:
                return 0  # and the embedder need not be loaded
        self._embeddings.profile()
        with self._database.read() as connection:
            self._embeddings.confirm(connection)
            ids = sorted(connection.scalars(select(items.c.id).where(self._waiting())))
        return sum(self._work(ids, self._embeddings.documents))

    def hurry(self, ids: Sequence[int]) -> None:
        """Embed some for a search, the newest first, and start no batch after `Settings.embed_seconds`."""
        self.wake()
        share, deadline = self._settings.recall_backlog, time.monotonic() + self._settings.embed_seconds
        newest = sorted(ids, reverse=True)
        for _ in self._work(newest if len(ids) <= _WORTH_FINISHING * share else newest[:share], self._embed_in_time):
            if time.monotonic() > deadline:
                return

    def wake(self) -> None:
        """Have a thread finish the backlog, if `Settings.worker` allows. The thread ends with the backlog."""
        with self._lock:
            self._is_due = True
            if self._settings.worker and not self._is_running:
                Thread(target=self._run, name="triaxis-items", daemon=True).start()
                self._is_running = True

    def _run(self) -> None:
        while self._take_turn():
            time.sleep(_PAUSE_SECONDS)
            try:
                self.finish()
            except StorageError:
                pass  # closed, or failing in a way that callers' own calls report
            except Exception as error:
                logger.warning("Embedding items failed and will be retried: %s", describe(error))

    def _take_turn(self) -> bool:
        with self._lock:
            self._is_running, self._is_due = self._is_due and main_thread().is_alive(), False
            return self._is_running

    def _waiting(self) -> ColumnElement[bool]:
        generation = self._embeddings.profile().generation
        return or_(items.c.generation < generation, items.c.generation > generation)  # `!=` cannot use an index

    def _work(self, ids: Sequence[int], embed: Embed) -> Iterator[int]:
        """Embed and commit batch by batch, yielding each one's size. Items that others did meanwhile are skipped."""
        for start in range(0, len(ids), _BATCH):
            generation = self._embeddings.profile().generation
            wanted = _ROWS.where(items.c.id.in_(ids[start : start + _BATCH]), items.c.generation != generation)
            with self._database.read() as connection:
                rows = connection.execute(wanted).all()
            for batch in _batches(rows):
                if embedded := _embed_rows(batch, embed):
                    with self._database.write() as connection:
                        self._embeddings.confirm(connection)
                        write_vectors(connection, generation, embedded)
                yield len(embedded)

    def _embed_in_time(self, texts: Sequence[str]) -> Floats:
        return self._embeddings.start(partial(self._embeddings.documents, texts))()


def _batches(rows: Sequence[Any]) -> Iterator[list[tuple[Any, list[str]]]]:
    """Pair rows with their passages, in groups of about `_BATCH` passages."""
    batch: list[tuple[Any, list[str]]] = []
    for row in rows:
        batch.append((row, orjson.loads(row.passages)))
        if row is rows[-1] or sum(len(passages) for _, passages in batch) >= _BATCH:
            yield batch
            batch = []


def _embed_rows(batch: Sequence[tuple[Any, list[str]]], embed: Embed) -> list[tuple[Any, bytes]]:
    texts = [text for _, passages in batch for text in passages]
    try:
        matrix = np.concatenate([embed(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)])
    except EmbedderError as error:
        # If the embedder is down, this raises. If not, it refuses some text, which must not hold up the others.
        embed([fingerprint_text()])
        if len(batch) > 1:
            return [done for one in batch for done in _embed_rows([one], embed)]
        logger.warning("An item could not be embedded, and is found by keyword alone: %s", describe(error))
        return []
    parts = np.split(matrix.astype(STORED_AS), np.cumsum([len(passages) for _, passages in batch[:-1]], dtype=int))
    return [(row, part.tobytes()) for (row, _), part in zip(batch, parts, strict=True)]

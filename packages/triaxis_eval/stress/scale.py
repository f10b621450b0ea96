"""Recall in a store of many users, beside a store of one."""

import os
import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, insert, select, true

from triaxis import Memory, StorageError
from triaxis.ledger.owners import find_head
from triaxis.ledger.schema import metadata
from triaxis.ledger.schema.base import owners
from triaxis_eval.bench.timing import race, summary, time_once
from triaxis_eval.stress.parts import Figures, Store, WordEmbedder, processes, saying

_DIMENSIONS = 384
_OWNERS_PER_TRANSACTION = 100
_BYTES_PER_MEMORY = 6000  # on the high side
_MB = 2**20


def scale(
    *,
    users: int = 10_000,
    memories: int = 100,
    cache_bytes: int = 128 * _MB,
    asked: int = 300,
    scratch: Path | None = None,
) -> Figures:
    """Build both stores in a temporary folder, and measure them in a fresh process.

    One user's memories go through every step, and their rows are copied for the others. Chroma is left out:
    users of this size are served from the ledger and the cache.

    Args:
        users: How many the large store has.
        memories: About how many each of them has, derived ones included.
        cache_bytes: The cache's budget. Every user recalls once, which should overfill it.
        asked: How many recalls each timing rests on.
        scratch: Where to make the temporary folder.
    """
    with TemporaryDirectory(dir=scratch) as folder:
        if shutil.disk_usage(folder).free < (needed := 2 * users * memories * _BYTES_PER_MEMORY):
            raise StorageError(f"This trial wants {needed // _MB} MB of free disk in {folder}.")
        settings = {"vector_index": None, "cache_bytes": cache_bytes}
        one, many = (Store(str(Path(folder, name)), settings) for name in ("one", "many"))
        began, each = time.perf_counter(), _fill(one, memories)
        shutil.copytree(one.place, many.place)
        _multiply(many, users)
        size = sum(file.stat().st_size for file in Path(many.place).iterdir())
        figures: Figures = {
            "users": users,
            "memories": users * each,
            "build s": round(time.perf_counter() - began),
            "disk MB": size // _MB,
            "disk bytes a memory": size // (users * each),
        }
        with ProcessPoolExecutor(1, processes(), max_tasks_per_child=1) as pool:
            figures |= pool.submit(_timings, one, many, users, asked).result()
            return figures | pool.submit(_footprint, many, users).result()


def _open(store: Store) -> Memory:
    return store.open(embedder=WordEmbedder(_DIMENSIONS))


def _fill(store: Store, memories: int) -> int:
    chance = Random(0)
    with _open(store) as memory:
        while (count := memory.stats().memories) < memories:
            texts = [saying(chance) for _ in range(max((memories - count) // 4, 1))]
            memory.add(texts, user_id="user-0", session_id=f"session-{count}", wait=True)
        return count


def _multiply(store: Store, users: int) -> None:
    with _open(store) as memory:
        for first in range(1, users, _OWNERS_PER_TRANSACTION):
            with memory.services.database.write() as connection:
                _copy_first_user(connection, range(first, min(first + _OWNERS_PER_TRANSACTION, users)))


def _copy_first_user(connection: Connection, numbers: range) -> None:
    head = find_head(connection, "user-0")
    assert head is not None
    rows = [{"kind": "user", "name": f"user-{n}", "sequence": head.sequence, "epoch": head.epoch} for n in numbers]
    keys = connection.scalars(insert(owners).returning(owners.c.key), rows).all()
    for table in (table for table in metadata.sorted_tables if "owner" in table.c):
        columns = (owners.c.key if column.name == "owner" else column for column in table.c)
        copies = select(*columns).join_from(owners, table, true()).order_by(owners.c.key)
        copies = copies.where(owners.c.key.between(min(keys), max(keys)), table.c.owner == head.owner)
        connection.execute(insert(table).from_select(table.c.keys(), copies))


def _timings(one: Store, many: Store, users: int, asked: int) -> Figures:
    chance = Random(1)
    queries, strangers = [saying(chance) for _ in range(asked)], chance.sample(range(1, users), min(asked, users - 1))
    figures: Figures = {}
    _evict(Path(many.place))
    for name in ("cold user, from disk", "cold user, file in the system's cache"):
        with _open(many) as memory:
            _ask(memory, 0, queries[0])  # the process's own first recall imports modules
            times = [time_once(partial(_ask, memory, user), chance.choice(queries)) for user in strangers]
        figures[name] = summary(times)
    with _open(one) as small, _open(many) as large:
        for user in strangers:
            _ask(large, user, queries[0])
        calls = {"one-user store": partial(_ask, small, 0), "resident user": partial(_ask, large, users // 2)}
        return figures | race(calls, queries)


def _footprint(store: Store, users: int) -> Figures:
    with _open(store) as memory:
        _ask(memory, 0, "jazz in Porto")
        before = _peak_bytes()
        for user in range(users):
            _ask(memory, user, "jazz in Porto")
            if user % 200 == 0:
                memory.services.flush()  # as the worker would
        return {
            "cache budget MB": memory.settings.cache_bytes // _MB,
            "process growth MB": (_peak_bytes() - before) // _MB,
        }


def _ask(memory: Memory, user: int, query: str) -> None:
    found = memory.recall(query, user_id=f"user-{user}")
    if not found.hits or found.degraded or found.unembedded:
        raise RuntimeError("A recall was not whole, so its time would mean nothing.")


def _evict(folder: Path) -> None:
    if sys.platform == "linux":
        for file in folder.iterdir():
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

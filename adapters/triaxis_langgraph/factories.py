"""A saver and a store for `langgraph.json`, on the store that `TRIAXIS_STORE` names."""

import os
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from threading import Lock

from triaxis import ConfigurationError, Memory
from triaxis_langgraph.saver import TriaxisSaver
from triaxis_langgraph.store import TriaxisStore

_lock = Lock()


def shared_memory() -> Memory:
    """Return the process's one `Memory` on `TRIAXIS_STORE`, for the factories and your graphs. It closes at exit."""
    if not (place := os.environ.get("TRIAXIS_STORE")):
        raise ConfigurationError("Set TRIAXIS_STORE to the place of the store.")
    with _lock:
        return _open(place)


@asynccontextmanager
async def make_saver() -> AsyncIterator[TriaxisSaver]:
    """Yield a checkpointer for as long as the server runs."""
    yield TriaxisSaver(await to_thread(shared_memory))


@asynccontextmanager
async def make_store() -> AsyncIterator[TriaxisStore]:
    """Yield a store for as long as the server runs."""
    yield TriaxisStore(await to_thread(shared_memory))


@cache
def _open(place: str) -> Memory:
    return Memory(place)

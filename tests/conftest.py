"""Fixtures that open real stores in temporary folders."""

from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Clock, HashingEmbedder
from triaxis import Memory

# Examples share a test's fixtures, so property tests give each example its own user or folder.
settings.register_profile(
    "triaxis",
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("triaxis")


@pytest.fixture
def clock():
    """The clock of every store that `open_memory` opens. It stands at noon on 15 June 2025, UTC."""
    return Clock()


@pytest.fixture
def folder(tmp_path):
    """Where `open_memory` keeps its store."""
    return tmp_path / "store"


@pytest.fixture
def open_memory(folder, clock):
    """Open the test's store, with keywords as settings, and close it when the test ends.

    By default it has the hashing embedder and does no background work. `embedder=None` gives the real one.
    """
    hashing = HashingEmbedder()
    with ExitStack() as opened:

        def open_memory(place=folder, *, embedder=hashing, reranker=None, **settings):
            settings = {"worker": False, "drain_seconds": 0} | settings
            memory = Memory(place, embedder=embedder, reranker=reranker, settings=settings, clock=clock)
            return opened.enter_context(memory)

        yield open_memory


@pytest.fixture
def memory(open_memory):
    """A store with the hashing embedder, for tests in which meaning does not matter."""
    return open_memory()


@pytest.fixture
def real_memory(open_memory):
    """A store with the default embedder."""
    return open_memory(embedder=None)

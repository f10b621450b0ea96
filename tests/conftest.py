"""Fixtures that open real stores in temporary folders, or with `--postgres`, in new schemas."""

from collections import defaultdict
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.servers.postgres import running_postgres
from tests.support import Clock, HashingEmbedder
from triaxis import Memory
from triaxis.front import base
from triaxis.ledger.places import is_server, open_database

# Examples share a test's fixtures, so property tests give each example its own user or folder.
settings.register_profile(
    "triaxis",
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("triaxis")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Keep the tests' stores on PostgreSQL.")


def pytest_configure(config):
    config.addinivalue_line("markers", "folder_only: needs a store's files, so --postgres leaves it out")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("folder_only")])
        items[:] = [item for item in items if not item.get_closest_marker("folder_only")]


@pytest.fixture(scope="session", autouse=True)
def schemas_for_folders(pytestconfig):
    """With `--postgres`, a test that names a folder of its own gets a schema in its place."""
    places = defaultdict(lambda: running_postgres().place())

    def open_on_server(place, settings, **options):
        return open_database(place if is_server(place) else places[str(place)], settings, **options)

    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("postgres"):
            patch.setattr(base, "open_database", open_on_server)
        yield


@pytest.fixture
def clock():
    """The clock of every store that `open_memory` opens. It stands at noon on 15 June 2025, UTC."""
    return Clock()


@pytest.fixture
def folder(tmp_path, pytestconfig):
    """Where `open_memory` keeps its store: a path, or with `--postgres` a URL."""
    return running_postgres().place() if pytestconfig.getoption("postgres") else tmp_path / "store"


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

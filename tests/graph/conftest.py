"""The graph's tests run once on the ledger's tables and once on a real Neo4j."""

import pytest

from tests.servers.neo4j import neo4j  # noqa: F401


@pytest.fixture(params=["ledger", "neo4j"])
def backend(request):
    """The settings that choose a backend."""
    return request.getfixturevalue("neo4j").settings if request.param == "neo4j" else {}


@pytest.fixture
def graph(open_memory, backend):
    """A store on each backend in turn."""
    return open_memory(vector_index=None, **backend)

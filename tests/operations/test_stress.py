"""The trials of `triaxis_eval.stress`, run small."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.servers.chroma import chroma  # noqa: F401
from tests.servers.neo4j import neo4j  # noqa: F401
from tests.servers.postgres import postgres  # noqa: F401
from triaxis.ledger.owners import find_head
from triaxis_eval.stress import outages
from triaxis_eval.stress.crowd import crowd
from triaxis_eval.stress.kills import kills
from triaxis_eval.stress.parts import Store
from triaxis_eval.stress.scale import scale

pytestmark = pytest.mark.folder_only  # these tests choose their own database

# ruff: noqa: F811

FAULTS = {
    "lost",
    "stored twice",
    "not erased",
    "half done",
    "stored twice or not erased",
    "stored unacknowledged",
    "across users",
    "embedded twice",
    "errors",
    "doctor's complaints",
}


def faults(figures):
    assert {"lost", "doctor's complaints"} <= figures.keys()
    return {name: value for name, value in figures.items() if name in FAULTS and value}


@pytest.fixture
def store(folder):
    return Store(str(folder), {"vector_index": None})


def test_kills_lose_nothing(folder):
    figures = kills(Store(str(folder)), times=4)
    assert (faults(figures), figures["acknowledged calls"] >= 8) == ({}, True)


def test_a_crowd_shares_a_folder(folder):
    figures = crowd(Store(str(folder)), process_count=3, threads=3, users=4, turns=4)
    assert (faults(figures), figures["turns"]) == ({}, 36)


@pytest.mark.xdist_group("postgres")
def test_a_crowd_shares_the_servers(postgres, chroma):
    figures = crowd(Store(postgres.place(), chroma.settings), process_count=3, threads=3, users=4, turns=4)
    assert (faults(figures), figures["turns"]) == ({}, 36)


@pytest.mark.parametrize("hangs", [False, True])
def test_the_embedder_stops_and_comes_back(store, hurried, monkeypatch, hangs):
    monkeypatch.setattr("triaxis.embedding.service._REST_SECONDS", 0.1)
    figures = outages.embedder_outage(Store(store.place, store.settings | {"embed_seconds": 1}), hangs=hangs, seconds=1)
    assert (faults(figures), "vector" in figures["degraded recalls"]) == ({}, True)
    assert "embedder" in figures["health named"] and figures["healed after s"] is not None


def test_the_llm_stops_and_comes_back(store, hurried, monkeypatch):
    monkeypatch.setattr("triaxis.llm.client._REST_SECONDS", 2)
    figures = outages.llm_outage(Store(store.place, store.settings | {"llm_attempts": 1}), seconds=1.5)
    assert (faults(figures), figures["degraded recalls"], figures["health named"]) == ({}, {}, ["llm"])
    assert figures["healed after s"] is not None


def test_chroma_stops_and_comes_back(folder, chroma, hurried):
    figures = outages.server_outage(Store(str(folder), chroma.settings), chroma.kill, chroma.start, seconds=1)
    assert (faults(figures), "vector_index" in figures["degraded recalls"]) == ({}, True)
    assert "vector_index" in figures["health named"] and figures["healed after s"] is not None


@pytest.mark.xdist_group("neo4j")
def test_neo4j_stops_and_comes_back(store, neo4j, hurried):
    store = Store(store.place, store.settings | neo4j.settings)
    figures = outages.server_outage(store, neo4j.kill, neo4j.start, seconds=1)
    assert (faults(figures), "graph_server" in figures["health named"]) == ({}, True)
    assert figures["healed after s"] is not None


@pytest.mark.xdist_group("postgres")
def test_add_raises_while_postgresql_is_down_and_works_afterwards(postgres):
    store = Store(postgres.place(), {"vector_index": None})
    figures = outages.ledger_outage(store, postgres.kill, postgres.start, adds=3)
    assert (faults(figures), figures["refused"]) == ({}, {"before": 0, "during": 3, "after": 0})


def test_add_raises_while_the_disk_is_full_and_works_afterwards(store):
    figures = outages.full_disk(store, adds=3)
    assert (faults(figures), figures["refused"]) == ({}, {"before": 0, "during": 3, "after": 0})


def test_copied_users_can_recall(tmp_path):
    figures = scale(users=5, memories=20, asked=25, scratch=tmp_path)
    assert figures["memories"] >= 100 and figures["resident user"]["median ms"] > 0


def test_a_new_stores_first_recall_does_not_blame_the_embedder_for_a_busy_ledger(open_memory):
    memory = open_memory(vector_index=None, embed_seconds=1)
    memory.add("figs", user_id="ana")
    with ThreadPoolExecutor(1) as pool, memory.services.database.write():
        found = pool.submit(memory.recall, "figs", user_id="ana")
        wait([found], timeout=1.5)
    assert found.result().degraded == {}


def test_a_working_set_that_leaves_the_cache_is_freed_without_the_collector(open_memory):
    memory = open_memory(vector_index=None)
    memory.add(["I live in Porto.", "When I'm stressed I go running."], user_id="ana", wait=True)
    gc.disable()
    try:
        assert memory.recall("Porto, when I'm stressed", user_id="ana").hits
        with memory.services.database.read() as connection:
            held = weakref.ref(memory.services.cache.resident(find_head(connection, "ana")))
        memory.services.cache.close()
        assert held() is None
    finally:
        gc.enable()

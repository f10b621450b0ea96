"""The trials of `triaxis_eval.stress`, run small."""

import pytest

from tests.servers.chroma import chroma  # noqa: F401
from tests.servers.neo4j import neo4j  # noqa: F401
from tests.servers.postgres import postgres  # noqa: F401
from triaxis_eval.stress import outages
from triaxis_eval.stress.crowd import crowd
from triaxis_eval.stress.kills import kills
from triaxis_eval.stress.parts import Store
from triaxis_eval.stress.scale import scale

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

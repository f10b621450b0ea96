"""Any embedder plugs in. A bad one costs vectors, never messages."""

import asyncio
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import HashingEmbedder, archived, episodes, run_python, texts
from triaxis import EmbedderError, EmbedderMismatchError

hashing = HashingEmbedder()


def dead(batch):
    raise ConnectionError(f"cannot embed {batch}")


FAULTS = {
    "dead": dead,
    "none": lambda batch: None,
    "short": lambda batch: hashing.embed_documents(batch)[1:],
    "ragged": lambda batch: [[[1.0], [1.0, 2.0]] for _ in batch],
    "nan": lambda batch: np.full((len(batch), 128), np.nan),
    "resized": HashingEmbedder(size=7).embed_documents,
}


@pytest.mark.parametrize(
    "embedder",
    [
        hashing.embed_documents,
        SimpleNamespace(encode=hashing.embed_documents),
        SimpleNamespace(get_text_embedding_batch=hashing.embed_documents, get_query_embedding=hashing.embed_query),
    ],
)
def test_one_model_is_recognised_in_any_wrapping(open_memory, embedder):
    open_memory().add(["I grow figs", "The bus was late"], user_id="ana", wait=True)
    best = episodes(open_memory(embedder=embedder), "I grow figs")[0]
    assert (best.text, best.why["vector"] > 0) == ("I grow figs", True)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_embedder_only_delays_vectors(open_memory, fault):
    behaviour = [hashing.embed_documents]
    memory = open_memory(embedder=lambda batch: behaviour[0](batch))
    memory.add("The bus was late", user_id="ana", wait=True)
    behaviour[0] = FAULTS[fault]
    report = memory.add("My word is PLUMTREE", user_id="ana", wait=True).consolidation
    found = memory.recall("plumtree", user_id="ana")
    assert not report.ok
    assert "My word is PLUMTREE" in texts(found.hits)
    assert "vector" in found.degraded
    assert "plumtree" not in f"{report} {found.degraded}".lower()
    behaviour[0] = hashing.embed_documents
    assert memory.consolidate().ok
    assert memory.recall("plumtree", user_id="ana").unembedded == 0


def test_a_stuck_embedder_holds_up_neither_add_nor_recall(open_memory):
    release = Event()
    memory = open_memory(embedder=lambda batch: release.wait(30), embed_seconds=0.05, worker=True)
    try:
        memory.add("I grow figs", user_id="ana")
        found = memory.recall("figs", user_id="ana")
        assert "I grow figs" in texts(found.hits)
        assert "took over" in found.degraded["vector"]
        assert "a moment ago" in memory.recall("figs", user_id="ana").degraded["vector"]
    finally:
        release.set()


def test_a_stuck_embedder_does_not_keep_the_process_alive(folder):
    code = """
import sys, threading
from triaxis import Memory
settings = {"embed_seconds": 0.05, "drain_seconds": 0, "worker": False}
with Memory(sys.argv[1], embedder=lambda texts: threading.Event().wait(), settings=settings) as memory:
    memory.add("I grow figs", user_id="ana")
    print(memory.recall("figs", user_id="ana").hits[0].text)
"""
    assert run_python(code, folder) == "I grow figs"


def test_one_refused_text_does_not_cost_the_others_their_vectors(open_memory):
    def fussy(batch):
        return dead(batch) if "forbidden" in batch else hashing.embed_documents(batch)

    memory = open_memory(embedder=fussy, recall_backlog=0)
    report = memory.add(["figs", "forbidden", "bees"], user_id="ana", wait=True).consolidation
    assert next(step.counts for step in report.steps if step.name == "embed") == {"refused": 1}
    found = memory.recall("forbidden", user_id="ana")
    assert (found.hits[0].text, found.unembedded) == ("forbidden", 1)


async def test_the_event_loop_runs_while_the_embedder_works(open_memory):
    entered, release = Event(), Event()

    def slow(batch):
        entered.set()
        assert release.wait(10)
        return hashing.embed_documents(batch)

    memory = open_memory(embedder=slow)
    await memory.aadd("I grow figs", user_id="ana")
    recall = asyncio.create_task(memory.arecall("figs", user_id="ana"))
    while not entered.is_set():
        await asyncio.sleep(0.01)
    release.set()
    assert (await recall).degraded == {}


@pytest.mark.parametrize("other", [HashingEmbedder(size=48), HashingEmbedder(seed=1)], ids=["size", "same size"])
@pytest.mark.parametrize("cache_bytes", [0, 2**24])
def test_a_changed_embedder_is_refused_until_reindexed(open_memory, other, cache_bytes):
    first = open_memory(cache_bytes=cache_bytes)
    first.add(["I grow figs", "The bus was late"], user_id="ana", wait=True)
    assert episodes(first, "figs")
    second = open_memory(embedder=other, cache_bytes=cache_bytes)
    with pytest.raises(EmbedderMismatchError, match="reindex"):
        second.recall("figs", user_id="ana")

    assert second.reindex().ok
    found = second.recall("I grow figs", user_id="ana")
    assert (found.degraded, found.unembedded, found.hits[0].why["vector"] > 0) == ({}, 0, True)
    with pytest.raises(EmbedderMismatchError, match="reindex"):
        first.recall("figs", user_id="ana")
    first.add("I keep bees", user_id="ana")
    with pytest.raises(EmbedderMismatchError):
        first.consolidate()


def test_add_does_not_raise_once_it_has_stored(open_memory):
    open_memory().add("one", user_id="ana", wait=True)
    other = open_memory(embedder=HashingEmbedder(seed=1))
    report = other.add("two", user_id="ana", wait=True).consolidation
    assert any("reindex" in (step.error or "") for step in report.steps)
    assert texts(archived(other)) == ["one", "two"]


def test_reindexing_with_a_dead_embedder_keeps_the_old_vectors(open_memory):
    open_memory().add("I grow figs", user_id="ana", wait=True)
    with pytest.raises(EmbedderError):
        open_memory(embedder=dead).reindex()
    assert open_memory(recall_backlog=0).recall("figs", user_id="ana").unembedded == 0

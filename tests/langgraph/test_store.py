"""TriaxisStore on real storage."""

import asyncio
import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import InvalidNamespaceError, PutOp

from tests.support import HashingEmbedder, eventually, run_python
from triaxis import EmbedderMismatchError, InvalidInputError
from triaxis_eval.bench.store import bench_store
from triaxis_langgraph.store import TriaxisStore
from triaxis_langgraph.store_owners import owner_of, user_namespace

NOTES = ("users", "ana", "notes")


class Faulty(HashingEmbedder):
    """Fails while it is down, and always on the word "poison". It keeps the texts that it embedded."""

    def __init__(self):
        super().__init__()
        self.down = False
        self.seen = []

    def embed_query(self, text):
        return self.embed_documents([text])[0]

    def embed_documents(self, texts):
        if self.down or any("poison" in text for text in texts):
            raise ConnectionError
        self.seen += texts
        return super().embed_documents(texts)


@pytest.fixture
def store(memory):
    return TriaxisStore(memory)


def fill(store, count, namespace=NOTES):
    store.batch(PutOp(namespace, str(n), {"text": f"note {n} on topic{n % 7}", "n": n}) for n in range(count))


def keys(items):
    return [item.key for item in items]


def test_search_finds_meaning_and_rare_words_with_no_configuration(real_memory):
    store = TriaxisStore(real_memory)
    notes = {
        "food": "I love pizza",
        "job": "I repair boilers",
        "a": "Order ZX4417 shipped",
        "b": "Order ZX4471 shipped",
    }
    for key, text in notes.items():
        store.put(NOTES, key, {"text": text})
    found = store.search(("users", "ana"), query="what should we have for dinner?")
    assert found[0].key == "food"
    assert 1 >= found[0].score > found[1].score >= 0
    assert store.search(NOTES, query="ZX4471")[0].key == "b"


def test_a_graph_uses_it_sync_and_async(store):
    def note(state, *, store):
        store.put(NOTES, state["messages"][-1].content, {"seen": True})

    graph = StateGraph(MessagesState).add_node(note).add_edge(START, "note").compile(store=store)
    graph.invoke({"messages": ["one"]})
    asyncio.run(graph.ainvoke({"messages": ["two"]}))
    assert keys(store.search(NOTES)) == ["one", "two"]


async def test_async_methods(store):
    await store.aput(NOTES, "k", {"text": "bees"})
    assert await store.aget(NOTES, "k") == store.get(NOTES, "k")
    assert keys(await store.asearch(NOTES, query="bees")) == ["k"]
    assert await store.alist_namespaces(suffix=("notes",)) == [NOTES]
    await store.adelete(NOTES, "k")
    assert await store.alist_namespaces() == []


def test_items_never_enter_recall(memory, store):
    memory.add("I sail.", user_id="ana")
    store.put(NOTES, "k", {"text": "I keep bees"})
    assert not any("bees" in hit.text for hit in memory.recall("bees", user_id="ana").hits)


def test_filters_come_before_the_limit_and_skip_what_cannot_be_compared(store):
    for priority in (1, 9, None, "high", 5):
        store.put(NOTES, str(priority), {"priority": priority, "text": "other" if priority == 5 else "bees"})
    for query in (None, "bees"):
        assert keys(store.search(NOTES, query=query, filter={"priority": {"$gte": 3, "$lte": 7}}, limit=1)) == ["5"]
    store.put(NOTES, "due", {"on": "2025-03-01", "day": date(2025, 3, 1)})
    assert keys(store.search(NOTES, filter={"on": {"$gt": "2025-02"}, "day": {"$lt": date(2026, 1, 1)}})) == ["due"]


def test_index_chooses_the_searched_fields(memory):
    store = TriaxisStore(memory, index={"fields": ["title"]})
    store.put(NOTES, "hidden", {"title": "bees"}, index=False)
    store.put(NOTES, "title", {"title": "boats", "tags": ["bees"]})
    store.put(NOTES, "tags", {"title": "boats", "tags": ["figs", "bees"]}, index=["tags[*]"])
    found = store.search(NOTES, query="bees")
    assert keys(found) == ["tags", "title", "hidden"]
    assert found[0].score > 0.9 and found[1].score < 0.3 and found[2].score is None
    with pytest.warns(UserWarning, match="embedder"):
        TriaxisStore(memory, index={"dims": 2, "embed": lambda texts: []})


def test_pages_of_tied_items_neither_overlap_nor_leave_gaps(store):
    store.batch(PutOp(NOTES, str(n), {"n": n}, index=False) for n in range(200))
    pages = [store.search(NOTES, query="bees", limit=3, offset=offset) for offset in range(0, 12, 3)]
    assert keys(itertools.chain(*pages)) == [str(n) for n in range(12)]


def test_time_to_live(memory, clock):
    store = TriaxisStore(memory, ttl={"default_ttl": 10})
    for key in ("got", "searched", "peeked"):
        store.put((key,), key, {"text": "bees"})
    store.put(("kept",), "kept", {"text": "bees"}, ttl=None)
    assert len(store.search((), query="bees")) == 4
    clock.advance(minutes=6)
    assert store.get(("got",), "got") and store.search(("searched",))
    assert store.get(("peeked",), "peeked", refresh_ttl=False)
    clock.advance(minutes=6)
    assert sorted(keys(store.search((), query="bees", refresh_ttl=False))) == ["got", "kept", "searched"]
    clock.advance(minutes=6)
    assert store.sweep_ttl() == 2
    assert store.list_namespaces() == [("kept",)]


def test_an_update_keeps_the_creation_time(store, clock):
    created = clock.now
    store.put(NOTES, "k", {"v": 1})
    clock.advance(days=1)
    store.put(NOTES, "k", {"v": 2})
    item = store.get(NOTES, "k")
    assert (item.created_at, item.updated_at) == (created, clock.now)


@pytest.mark.parametrize(
    "namespace", [("users", "ana", "x"), ("memories", "ana"), ("ana", "memories"), ("acme", "user", "ana")]
)
def test_the_default_owner(namespace):
    assert owner_of(namespace) == "ana"


@pytest.mark.folder_only
def test_erasure_finds_one_users_items_and_leaves_no_bytes(memory, store, folder):
    users = ["li.wu@example.org", "li%2Ewu@example%2Eorg", "id:li", "li", "Li", "li%"]
    for user in users:
        store.put(user_namespace(user, "notes"), "k", {"text": "PLUMTREE" if user == users[0] else "figs"})
    assert [memory.items.owned_by(user) for user in users] == [[(user_namespace(u, "notes"), "k")] for u in users]
    assert len(store.search((), query="figs")) == 6
    assert memory.items.delete_owned(users[0]) == 1
    assert [item.value["text"] for item in store.search((), query="PLUMTREE")] == ["figs"] * 5
    memory.close()
    assert not any(b"plumtre" in file.read_bytes().lower() for file in folder.rglob("*") if file.is_file())


def test_the_owner_mapping_is_replaceable(memory):
    TriaxisStore(memory, owner=lambda namespace: namespace[-1]).put(("team", "ben"), "k", {})
    assert memory.items.owned_by("ben") == [(("team", "ben"), "k")]
    assert memory.items.owned_by("team") == []


def test_another_process_is_seen(store, folder):
    fill(store, 3)
    assert len(store.search(NOTES, query="figs")) == 3
    code = """
import sys
from triaxis import Memory
from triaxis.items import Put
notes = ("users", "ana", "notes")
with Memory(sys.argv[1], settings={"worker": False}) as memory:
    memory.items.write([Put(notes, "0", None), Put(notes, "1", {"text": "figs"})])
    memory.items.write([Put(notes, "3", {"text": "ripe figs"})])
"""
    run_python(code, folder)
    assert keys(store.search(NOTES, query="figs")) == ["1", "3", "2"]


def test_a_dead_embedder_leaves_keywords_and_is_caught_up_with(open_memory, caplog):
    embedder = Faulty()
    embedder.down = True
    store = TriaxisStore(open_memory(embedder=embedder))
    fill(store, 7)
    assert store.search(NOTES, query="topic3")[0].key == "3"
    assert "keyword alone" in caplog.text and "topic3" not in caplog.text
    embedder.down = False
    assert store.search(NOTES, query="topic3")[0].key == "3"
    assert sum("topic" in text for text in embedder.seen) == 1 + 7


def test_a_hung_embedder_holds_up_neither_put_nor_search(open_memory):
    release = threading.Event()
    store = TriaxisStore(open_memory(embedder=lambda texts: release.wait(30), embed_seconds=0.05))
    try:
        fill(store, 7)
        assert store.search(NOTES, query="topic3")[0].key == "3"
    finally:
        release.set()


def test_a_refused_text_does_not_hold_up_the_others(open_memory):
    memory = open_memory(embedder=Faulty())
    TriaxisStore(memory).put(NOTES, "bad", {"text": "poison"})
    fill(TriaxisStore(memory), 5)
    assert memory.items.embed_backlog() == 5


def test_a_thread_embeds_new_items(open_memory):
    embedder = Faulty()
    fill(TriaxisStore(open_memory(embedder=embedder, worker=True)), 40)
    eventually(lambda: sum("topic" in text for text in embedder.seen) == 40)
    eventually(lambda: all(thread.name != "triaxis-items" for thread in threading.enumerate()))


@pytest.mark.parametrize("size", [128, 64])
def test_reindexing(open_memory, size):
    old = TriaxisStore(open_memory(), index={"fields": ["text"]})
    fill(old, 7)
    assert old.search(NOTES, query="note 3 on topic3")[0].score > 0.9
    memory = open_memory(embedder=HashingEmbedder(size, seed=1))
    with pytest.raises(EmbedderMismatchError):
        TriaxisStore(memory).search(NOTES, query="topic3")
    for _ in range(2):
        memory.reindex()
        assert TriaxisStore(memory).search(NOTES, query="note 3 on topic3")[0].score > 0.9
    with pytest.raises(EmbedderMismatchError):
        old.search(NOTES, query="topic3")


def test_the_budget_holds_and_does_not_change_results(open_memory):
    roomy, tight = open_memory(), open_memory(cache_bytes=200_000)
    fill(TriaxisStore(roomy), 1100)
    for user in range(20):
        fill(TriaxisStore(roomy), 10, ("users", str(user)))
    roomy.items.embed_backlog()
    for prefix in [NOTES, *(("users", str(user)) for user in range(20))]:
        first, second = (m.items.search(prefix, query="topic3 1004", where={"n": {"$gt": 2}}) for m in (roomy, tight))
        assert keys(first) == keys(second)
        assert [item.score for item in first] == pytest.approx([item.score for item in second], abs=1e-5)
    assert 0 < tight.items.cached_bytes <= 100_000 < roomy.items.cached_bytes


@pytest.mark.folder_only
def test_work_does_not_grow_with_other_namespaces(memory, store):
    def database_steps():
        store.put(NOTES, "0", {"text": "bees"})
        steps = []
        with memory.services.database.read() as connection:
            driver = connection.connection.driver_connection
        driver.set_progress_handler(lambda: steps.append(1), 1)
        store.search(NOTES, query="bees", filter={"n": {"$ne": 1}})
        store.search(NOTES)
        store.delete(NOTES, "0")
        store.search(NOTES, query="bees")
        store.list_namespaces(prefix=NOTES)
        driver.set_progress_handler(None, 1)
        return len(steps)

    fill(store, 10)
    database_steps()
    alone = database_steps()
    store.batch(PutOp(("users", f"u{n}"), "k", {"text": "bees"}, ttl=5) for n in range(1200))
    assert 0 < database_steps() < 1.5 * alone
    assert len(store.list_namespaces(limit=5000)) == 1201


def test_threads_see_their_own_writes(store):
    def work(worker):
        for turn in range(8):
            store.put(NOTES, f"{worker}", {"text": f"w{worker}t{turn}"})
            assert store.search(NOTES, query=f"w{worker}t{turn}")[0].value == {"text": f"w{worker}t{turn}"}
            store.delete(NOTES, f"{worker}")
            assert f"{worker}" not in keys(store.search(NOTES, query="w"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_bad_input_is_named_and_stores_nothing(store):
    loop = {}
    loop["self"] = loop
    good = PutOp(NOTES, "good", {})
    bad = {
        "cannot hold a object": PutOp(NOTES, "k", {"v": object()}),
        "nested": PutOp(NOTES, "k", loop),
        "must be a dict": PutOp(NOTES, "k", "text"),
        "ttl": PutOp(NOTES, "k", {}, ttl=float("nan")),
        "index": PutOp(NOTES, "k", {}, index="text"),
    }
    for cause, op in bad.items():
        with pytest.raises(InvalidInputError, match=cause):
            store.batch([good, op])
    with pytest.raises(InvalidNamespaceError):
        store.batch([good, PutOp(("a.b",), "k", {})])
    with pytest.raises(InvalidInputError, match=r"\$in"):
        store.search(NOTES, filter={"n": {"$in": [1]}})
    assert store.search(()) == []


@pytest.mark.skipif(
    not hasattr(sqlite3.Connection, "enable_load_extension"), reason="SqliteStore needs SQLite extensions"
)
def test_the_benchmark_runs():
    costs = bench_store(HashingEmbedder(), items=40, queries=2, clock=itertools.count().__next__)
    assert {name: cost.search_ms for name, cost in costs.items()} == {"triaxis": 1000, "sqlite": 1000}

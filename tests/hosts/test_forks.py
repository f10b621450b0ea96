"""A store that is open when its process forks works in the parent and in the child."""

import pytest

from tests.support import archived, run_python, texts

pytestmark = [pytest.mark.xdist_group("hosts"), pytest.mark.folder_only]

PRELUDE = """
import os, signal, sys, threading, traceback
from tests.support import HashingEmbedder, archived, eventually, texts
from triaxis import Memory, StorageError
from triaxis.checkpoints.records import Address
from triaxis.items.records import Put

def open_store(**settings):
    return Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"detector": None, "drain_seconds": 0} | settings)

def in_child(work):
    if child := os.fork():
        return child
    signal.alarm(60)
    try:
        work()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)

def succeeded(child):
    return os.waitpid(child, 0)[1] == 0
"""


def test_children_work_while_the_parent_goes_on_writing(open_memory, place):
    code = """
memory = open_store(vector_index=None)
items, checkpoints = memory.items, memory.checkpoints
memory.add("I keep bees", user_id="ana", wait=True)
items.write([Put(("notes",), "parent", {"text": "bees"})])
assert memory.recall("bees", user_id="ana").hits and items.search(("notes",), query="bees")
done, written = threading.Event(), []

def keep_writing():
    while not done.wait(0.002):
        written.append(memory.add("hello", user_id="ben"))

def child():
    me = str(os.getpid())
    memory.add("I live in Porto", user_id=me)
    found = memory.recall("Porto", user_id=me)
    assert found.hits and not found.degraded
    items.write([Put((me,), "note", {"text": "figs"})])
    assert items.search((me,), query="figs")
    checkpoints.put(Address(me, "", "1"), body=b"", metadata=b"", values={})
    assert any(thread.name == "triaxis-worker" for thread in threading.enumerate())
    memory.close()

writer = threading.Thread(target=keep_writing)
writer.start()
children = [in_child(child) for _ in range(3)]
done.set()
writer.join()
assert all([succeeded(pid) for pid in children])
assert all(checkpoints.get(str(pid), "") and memory.recall("Porto", user_id=str(pid)).hits for pid in children)
assert len(memory.list(user_id="ben", where={"layer": "archival"}, limit=1000).items) == len(written)
memory.add("I grow figs", user_id="ana")
"""
    run_python(PRELUDE + code, place)
    assert sorted(texts(archived(open_memory(place)))) == ["I grow figs", "I keep bees"]


def test_a_child_outlives_the_parents_store_and_its_own_worker_runs(open_memory, place):
    code = """
memory = open_store(vector_index=None)
memory.add("before", user_id="ana")
closed, opened = os.pipe(), os.pipe()

def child():
    memory.add("early", user_id="ana")
    os.write(opened[1], b".")
    os.read(closed[0], 1)
    memory.add("I live in Porto", user_id="ana")
    eventually(lambda: memory.facts(user_id="ana"))

pid = in_child(child)
os.read(opened[0], 1)
memory.close()
os.write(closed[1], b".")
assert succeeded(pid)
"""
    run_python(PRELUDE + code, place)
    assert sorted(texts(archived(open_memory(place)))) == ["I live in Porto", "before", "early"]


def test_a_child_leaves_embedded_chroma_to_the_parent(folder):
    code = """

memory = open_store(worker=False, cache_bytes=0)
memory.add("I keep bees", user_id="ana", wait=True)
indexing, vector = memory.services.indexing, memory.services.embeddings.query("bees")
held = indexing.search(1, vector, 99)

def child():
    import triaxis_chroma.shards
    triaxis_chroma.shards.Shards.__getattribute__ = lambda *_: os._exit(2)
    assert memory.add("I grow figs", user_id="ana", wait=True).consolidation.ok
    found = memory.recall("figs", user_id="ana")
    assert "figs" in found.hits[0].text and not found.degraded and not indexing.reconcile()
    memory.close()

assert succeeded(in_child(child))
assert indexing.search(1, vector, 99) == held
with open_store(worker=False) as rival:
    assert not rival.services.indexing.reconcile()
assert memory.consolidate().ok and len(indexing.search(1, vector, 99)) > len(held)

go = os.pipe()
waiting = in_child(lambda: os.read(go[0], 1))
memory.close()
with open_store(worker=False) as heir:
    eventually(heir.services.indexing.reconcile)
os.write(go[1], b".")
assert succeeded(waiting)
"""
    run_python(PRELUDE + code, folder)


def test_a_fork_inside_a_transaction_gives_the_child_an_error_not_a_damaged_file(folder):
    code = """
memory = open_store(worker=False)

def child():
    try:
        memory.add("figs", user_id="ana")
    except StorageError as error:
        print(error, flush=True)

with memory.services.database.write():
    assert succeeded(in_child(child))
memory.add("bees", user_id="ana")
"""
    assert "forked" in run_python(PRELUDE + code, folder)

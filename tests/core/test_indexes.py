"""The cache, Chroma and a scan of the ledger agree, and Chroma is only a projection."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import HashingEmbedder, episodes, run_python, texts
from triaxis import Memory
from triaxis_chroma import shards

PATHS = {
    "resident": {"vector_index": None},
    "chroma": {"cache_bytes": 0},
    "scan": {"cache_bytes": 0, "vector_index": None},
}
WORDS = [f"word{number}" for number in range(150)]


def notes(count, seed=0):
    choose = random.Random(seed)
    return [" ".join(choose.sample(WORDS, choose.randint(4, 9))) for _ in range(count)]


def from_index(memory, text, owner=1):
    """Ask the index itself, since recall gives the same answers without it."""
    return memory.services.indexing.search(owner, memory.services.embeddings.query(text), 1000)


def collections(folder):
    with closing(sqlite3.connect(folder / "chroma" / "chroma.sqlite3")) as database:
        return {name for (name,) in database.execute("SELECT name FROM collections")}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths")
    opened = {
        name: Memory(folder, embedder=HashingEmbedder(), settings={"worker": False, "drain_seconds": 0} | options)
        for name, options in PATHS.items()
    }
    for day in range(1, 25):
        scope = {"session_id": f"s{day}", "agent_id": f"a{day % 3}", "metadata": {"day": day}}
        opened["chroma"].add(notes(12, day), user_id="ana", at=f"2024-03-{day:02}", **scope)
    opened["chroma"].add(notes(40, 1), user_id="ben")
    assert opened["chroma"].consolidate().ok
    assert len(from_index(opened["chroma"], "word1")) > 250
    yield opened
    for memory in opened.values():
        memory.close()


@pytest.mark.parametrize("path", ["chroma", "scan"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"as_of": "2024-03-20"},
        {"where": {"agent_id": "a1"}},
        {"where": {"session_id": "s2"}},
        {"where": {"metadata": {"day": {"$gt": 4}}}},
        {"where": {"start": "2024-03-03", "end": "2024-03-09"}},
    ],
    ids=str,
)
@pytest.mark.folder_only
def test_every_path_gives_the_same_hits(paths, path, options):
    for query in [*notes(4, seed=99), "word7 word8 on 5 March 2024"]:
        expected, found = (paths[name].recall(query, user_id="ana", limit=3, **options) for name in ("resident", path))
        assert (len(found.hits), found.degraded) == (3, {})
        assert [hit.id for hit in found.hits] == [hit.id for hit in expected.hits]
        assert [hit.score for hit in found.hits] == pytest.approx([hit.score for hit in expected.hits], abs=0.1)


@pytest.mark.parametrize("path", PATHS)
def test_the_relevant_hit_scores_higher_by_meaning_alone(open_memory, path):
    memory = open_memory(embedder=None, **PATHS[path])
    for session, text in enumerate(["The invoice is overdue", "My puppy chews shoes", "It rained in Leeds"]):
        memory.add(text, user_id="ana", session_id=str(session))
    memory.consolidate()
    best, second, _ = episodes(memory, "young dog")
    assert (best.text, best.score > second.score) == ("My puppy chews shoes", True)


@pytest.mark.folder_only
def test_chroma_holds_no_text(open_memory, folder):
    with open_memory() as memory:
        memory.add("plumtree", user_id="plumtree", session_id="plumtree", metadata={"plumtree": 1}, wait=True)
        assert from_index(memory, "plumtree")
    assert not any(b"plumtree" in file.read_bytes() for file in (folder / "chroma").rglob("*") if file.is_file())


@pytest.mark.folder_only
def test_an_owner_who_outgrows_a_shard_moves_with_all_their_vectors(open_memory, folder, monkeypatch):
    monkeypatch.setattr(shards, "SHARED_VECTORS_PER_OWNER", 20)
    with open_memory() as memory:
        for user_id in ("ana", "ben"):
            memory.add(notes(8), user_id=user_id, wait=True)
        ana, ben = set(from_index(memory, "word1")), set(from_index(memory, "word1", 2))
        memory.add(notes(20, seed=1), user_id="ana", wait=True)
        assert ana < set(from_index(memory, "word1"))
        assert ben == set(from_index(memory, "word1", 2))
    assert collections(folder) == {"shard-0", "owner-1"}


@settings(max_examples=4)
@given(seed=st.integers(0, 99), lost=st.sampled_from(["", "chroma.sqlite3", "identity"]))
@pytest.mark.folder_only
def test_deleted_index_data_is_rebuilt_from_the_ledger(open_memory, tmp_path_factory, seed, lost):
    folder, said = tmp_path_factory.mktemp("lost"), notes(10, seed)
    with open_memory(folder, cache_bytes=0) as memory:
        memory.add(said, user_id="ana", wait=True)
        hits, indexed = texts(episodes(memory, said[0])), from_index(memory, said[0])
    (folder / "chroma" / lost).unlink() if lost else shutil.rmtree(folder / "chroma")
    with open_memory(folder, cache_bytes=0) as memory:
        assert texts(episodes(memory, said[0])) == hits
        assert memory.consolidate().ok
        assert from_index(memory, said[0]) == indexed


@pytest.mark.folder_only
def test_a_second_process_shares_the_store_without_opening_chroma(open_memory, folder):
    memory = open_memory()
    memory.add("I keep bees", user_id="ana", wait=True)
    assert texts(episodes(memory, "figs")) == ["I keep bees"]
    code = """
import sys
from tests.support import HashingEmbedder, episodes
from triaxis import Memory
with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"cache_bytes": 0}) as memory:
    assert memory.add("I grow figs", user_id="ana", wait=True).consolidation.ok
    print(episodes(memory, "bees")[0].text, "chromadb" in sys.modules)
"""
    assert run_python(code, folder) == "I keep bees False"
    assert episodes(memory, "figs")[0].text == "I grow figs"
    before = from_index(memory, "figs")
    memory.consolidate()
    assert len(from_index(memory, "figs")) > len(before)

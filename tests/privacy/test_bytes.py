"""Nothing of what was erased is left in any table, file or server, and all else is intact."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.privacy.traces import CANARY, canary, in_files, words
from tests.servers.neo4j import neo4j  # noqa: F401
from tests.support import archived, eventually, run_python
from triaxis.ledger.erasure import KEPT
from triaxis.ledger.graph_copies import STORE_ID
from triaxis.ledger.info import read_info
from triaxis.ledger.schema import metadata
from triaxis.plugins import registered

ERASED_BY = {
    "ledger.erasure": {"messages", "memories", "lineage", "vectors", "postings", "changes", "holdups"},
    "ledger.facts": {"fact_claims", "fact_keys", "promoted"},
    "ledger.strength": {"usage", "recalls"},
    "ledger.graph": {"graph_perceptions", "graph_mentions", "graph_claims", "graph_links", "entity_vectors"},
    "ledger.domains": {"domains", "placements", "domain_reviews", "routing_rules"},
    "ledger.predictions": {"episodes", "prediction_checks", "prediction_servings"},
    "erasure.items": {"items", "item_namespaces"},
    "checkpoints.erasure": {"checkpoints", "checkpoint_threads", "checkpoint_blobs", "checkpoint_writes"}
    | {"checkpoint_transcripts"},
}
SENTENCES = [
    "I live in {}.",
    "I moved to {} last week.",
    "My sister {} works at Acme.",
    "I am allergic to {}.",
    "Whenever I feel tired, I drink {}.",
    "I love {}, and I talk about it all day. " + "It is a long story. " * 60,
    "我的朋友叫{}。",
]
SELECTORS = ["ids", "session_id", "agent_id", "time", "about", "everything"]


def test_every_table_is_erased_or_holds_no_user_data():
    assert set(metadata.tables) == KEPT.union(*ERASED_BY.values())


def plant(memory, user_id, group, shapes, numbers):
    """Write new words by every path, in a session, agent and month of the group's own. Return them."""
    planted = []

    def word():
        planted.append(canary(next(numbers)))
        return planted[-1]

    scope = {"user_id": user_id, "session_id": f"s{group}", "agent_id": f"a{group}"}
    turns = [{"role": role, "content": SENTENCES[shape].format(word())} for role, shape in shapes]
    memory.add_history(turns, **scope, metadata={"tag": word()})
    for _ in range(2):
        memory.add({"role": "user", "id": f"edited{group}", "content": f"I work at {word()}."}, **scope)
    assert memory.consolidate(user_id=user_id).ok
    (job,) = memory.facts(user_id=user_id, where={"session_id": f"s{group}"})[-1:]
    memory.correct(job.id, f"I work at {word()}.", user_id=user_id)
    found = memory.recall(f"What about {planted[0]}?", user_id=user_id, where={"session_id": f"s{group}"})
    memory.feedback(found.id, "harmful", user_id=user_id)
    assert memory.consolidate(user_id=user_id).ok
    return planted


def erase_and_check(memory, folder, clock, selector, shapes, elsewhere=lambda: set()):
    numbers, planted = count(), {}
    for user_id, group in (("ana", 0), ("ana", 1), ("ben", 1), ("ana", 2)):
        clock.now = clock.now.replace(month=group + 1)
        planted[user_id, group] = plant(memory, user_id, group, shapes, numbers)
    everyone = {word.lower() for group in planted.values() for word in group}
    assert in_files(folder, CANARY) == everyone
    before = elsewhere()

    archive = memory.list(user_id="ana", where={"layer": "archival", "session_id": "s1"}).items
    conditions = {
        "ids": {"ids": [record.id for record in archive]},
        "session_id": {"session_id": "s1"},
        "agent_id": {"agent_id": "a1"},
        "time": {"start": "2025-02-01", "end": "2025-03-01"},
        "about": {"about": ", ".join(planted["ana", 1])},
        "everything": {"everything": True},
    }
    receipt = memory.forget(user_id="ana", **conditions[selector])
    groups = (0, 1, 2) if selector == "everything" else (1,)
    gone = {word.lower() for group in groups for word in planted["ana", group]}
    assert in_files(folder, CANARY) == everyone - gone
    assert not elsewhere() & gone and set(receipt.pending) == {"vector_index"}
    assert indexed(memory) <= keys(memory, "memories")

    assert memory.consolidate().ok
    assert in_files(folder, CANARY) == everyone - gone
    assert indexed(memory) == keys(memory, "vectors")
    assert elsewhere() == before - gone
    assert_no_orphans(memory)
    for (user_id, _), group in planted.items():
        if group[0].lower() not in gone:
            assert any(group[0] in hit.text for hit in memory.recall(group[0], user_id=user_id).hits)
            assert group[0] in words(memory, user_id)
    return before & gone


def indexed(memory):
    """Ask Chroma itself for all that it holds."""
    client = memory.services.indexing._index._started()._client
    return {key for collection in client.list_collections() for key in collection.get(include=[])["ids"]}


def keys(memory, name):
    table = metadata.tables[name]
    with memory.services.database.read() as connection:
        return {f"{owner}:{number}" for owner, number in connection.execute(select(table.c.owner, table.c.number))}


def assert_no_orphans(memory):
    own_numbers = {"messages", "domains", "changes", *KEPT}
    for name, table in metadata.tables.items():
        if {"owner", "number"} <= set(table.c.keys()) and name not in own_numbers:
            assert keys(memory, name) <= keys(memory, "memories"), name
    assert keys(memory, "vectors") == keys(memory, "memories")


SHAPES = st.lists(
    st.tuples(st.sampled_from(["user", "user", "assistant", "tool"]), st.integers(0, len(SENTENCES) - 1)),
    min_size=3,
    max_size=7,
)


@pytest.mark.parametrize("selector", SELECTORS)
@settings(max_examples=2, phases=[Phase.generate])  # shrinking would build hundreds of stores
@given(shapes=SHAPES)
def test_planted_words_are_gone_and_the_rest_are_intact(open_memory, tmp_path_factory, clock, selector, shapes):
    folder = tmp_path_factory.mktemp("store")
    with open_memory(folder) as memory:
        erase_and_check(memory, folder, clock, selector, shapes)


@pytest.mark.xdist_group("neo4j")
@pytest.mark.parametrize("selector", ["session_id", "everything"])
def test_planted_words_leave_neo4j(open_memory, folder, clock, neo4j, selector):  # noqa: F811
    memory = open_memory(**neo4j.settings)

    def on_server():
        with memory.services.database.read() as connection:
            store = read_info(connection, STORE_ID)
        nodes = neo4j.query("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN properties(n) AS n, properties(r) AS r")
        return set(re.findall(CANARY, " ".join(text for node in nodes if store in (text := repr(node))).lower()))

    shapes = [("user", shape) for shape in range(len(SENTENCES))]
    assert erase_and_check(memory, folder, clock, selector, shapes, on_server)


@pytest.mark.parametrize("zero_gaps", [True, False])
def test_copies_that_page_splits_left_are_cleared(open_memory, folder, monkeypatch, zero_gaps):
    """Without `zero_gaps` some words must remain, or this store is too small to show anything."""
    if not zero_gaps:
        monkeypatch.setattr("triaxis.ledger.pages.Pages.zero_gaps", lambda self, size: None)
    others = frozenset(registered("steps")) - {"index_terms"}
    memory, other = open_memory(disabled=others), open_memory(disabled=others)
    planted = [canary(number) for number in random.Random(0).sample(range(100_000), 20_000)]
    messages = [{"role": "user", "id": str(n), "content": " ".join(planted[20 * n : 20 * n + 20])} for n in range(1000)]
    for start in range(0, 1000, 100):
        other.add(messages[start : start + 100], user_id="ana", wait=True)
    for part in range(3):
        memory.forget(user_id="ana", ids=[message["id"] for message in messages[part::10]])
    found, kept = in_files(folder, CANARY), {word.lower() for n, word in enumerate(planted) if n // 20 % 10 >= 3}
    assert found >= kept and (found == kept) == zero_gaps
    # The other store's connection had the old pages in its cache.
    other.add(" ".join(word[:5] for word in planted[:2000]), user_id="ana", wait=True)
    assert in_files(folder, CANARY) <= found
    with memory.services.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_clearing_is_safe_beside_another_process_that_writes(open_memory, folder):
    code = """
import sys
from tests.support import HashingEmbedder
from triaxis import Memory
with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"worker": False, "drain_seconds": 0}) as memory:
    for number in range(150):
        memory.add([f"Note {number} of many"] * 10, user_id="ben")
        memory.list(user_id="ben")
"""
    memory = open_memory()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(run_python, code, folder)
        eventually(lambda: writing.done() or archived(memory, "ben"), 120)
        while True:
            memory.add("locker word Plumtree", user_id="ana")
            assert not memory.forget(user_id="ana", everything=True).pending
            if writing.done():
                break
            time.sleep(0.02)
    writing.result()
    assert len(archived(memory, "ben")) == 1500 and not in_files(folder, "plumtree")
    with memory.services.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_a_long_read_delays_the_clearing_which_the_receipt_says(open_memory, folder):
    memory = open_memory(lock_seconds=0.3)
    memory.add("locker word Plumtree", user_id="ana")
    with memory.services.database.snapshot() as connection:
        connection.execute(select(func.count()).select_from(metadata.tables["messages"])).all()
        assert "ledger" in memory.forget(user_id="ana", everything=True).pending
    assert in_files(folder, "plumtree")
    memory.consolidate()
    assert not in_files(folder, "plumtree")


def test_clearing_and_closing_keep_the_locks_of_a_store_that_stays_open(open_memory, folder):
    memory = open_memory()
    with open_memory() as other:
        other.forget(user_id="ana", everything=True)
    memory.add("One", user_id="ana")
    # A process that finds no lock takes itself for the last, and deletes the write-ahead log as it closes.
    look = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('SELECT * FROM owners').fetchall(); c.close()"
    )
    run_python(look, folder / "ledger.sqlite3")
    assert (folder / "ledger.sqlite3-wal").exists()


def test_the_worker_clears_a_vector_from_the_index_files_unasked(open_memory, folder):
    owner = open_memory(worker=True)
    owner.add([{"role": "user", "id": "a", "content": "Plumtree"}, "I sail."], user_id="ana", wait=True)
    vector = owner.services.embeddings.documents(["Plumtree"]).astype("<f4").tobytes()[:64]

    def is_in_index():
        code = "import pathlib, sys; print(any(bytes.fromhex(sys.argv[2]) in f.read_bytes()"
        code += " for f in pathlib.Path(sys.argv[1]).rglob('*') if f.is_file()))"
        return run_python(code, folder, vector.hex()) == "True"

    other = open_memory()
    assert is_in_index()
    identity = (folder / "chroma" / "identity").read_text()
    assert "vector_index" in other.forget(user_id="ana", ids="a").pending
    eventually(other.compact)  # which this store cannot do, since the other owns the index
    assert not is_in_index() and (folder / "chroma" / "identity").read_text() != identity

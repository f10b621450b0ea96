"""The log of recalls and the counts of use: off the hot path, bounded, and erasable."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import run_python
from triaxis.ledger import strength as ledger
from triaxis.ledger.memories import read_memories
from triaxis.ledger.places import open_database
from triaxis.settings import Settings
from triaxis.strength.promotion import worth_promoting

OWNER = 1


@pytest.fixture
def sql(folder):
    def sql(statement):
        with closing(sqlite3.connect(folder / "ledger.sqlite3")) as connection:
            return [row[0] for row in connection.execute(statement)]

    return sql


@pytest.fixture
def database(folder):
    with closing(open_database(folder, Settings(lock_seconds=5))) as database:
        yield database


def test_recall_writes_nothing_and_close_loses_nothing(open_memory, sql):
    with open_memory() as memory:
        memory.add("The kiln is in the shed", user_id="ana", wait=True)
        found = memory.recall("kiln", user_id="ana")
        assert sql("SELECT id FROM recalls") == sql("SELECT number FROM usage") == []
    assert open_memory().feedback(found.id, "helpful", user_id="ana").weights == {found.hits[0].id: 1.3}


def test_another_process_can_give_feedback_soon_after(open_memory, folder):
    memory = open_memory(worker=True)
    memory.add("The kiln is in the shed", user_id="ana", wait=True)
    code = """
import sys
from tests.support import HashingEmbedder
from triaxis import Memory
with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"worker": False}) as memory:
    memory.feedback(sys.argv[2], "helpful", user_id="ana")
"""
    run_python(code, folder, memory.recall("kiln", user_id="ana").id)
    assert memory.recall("kiln", user_id="ana").hits[0].why["feedback"] > 0


def test_logs_and_counts_are_bounded(open_memory, sql):
    memory = open_memory(recall_log_size=5)
    memory.add("The kiln is in the shed", user_id="ana", wait=True)
    for _ in range(22):
        for _ in range(50):
            last = memory.recall("kiln", user_id="ana")
        memory.feedback(last.id, "helpful", user_id="ana", hit_ids=[])
    assert len(sql("SELECT id FROM recalls")) == 5
    assert (sql("SELECT served FROM usage"), sql("SELECT uses FROM usage")) == ([1000], [1])
    assert len(sql("SELECT number FROM changes WHERE kind = 'used'")) <= 10


@pytest.mark.parametrize(("disabled", "kept"), [([], "kiln"), (["reflection"], None), (["feedback"], None)])
def test_a_query_is_kept_only_while_a_reflection_may_need_it(open_memory, clock, sql, disabled, kept):
    memory = open_memory(disabled=disabled)
    memory.add("The kiln is in the shed", user_id="ana")
    memory.recall("kiln", user_id="ana")
    memory.consolidate()
    assert sql("SELECT query FROM recalls") == [kept]
    clock.advance(hours=25)
    memory.consolidate()
    assert sql("SELECT query FROM recalls") == [None]


def test_erase_leaves_no_trace_and_spares_other_users(memory, database, sql):
    for user in ("ana", "ben"):
        memory.add("The kiln is in the shed", user_id=user, wait=True)
        memory.feedback(memory.recall("kiln", user_id=user).id, "helpful", user_id=user)
    with database.write() as connection:
        (number,) = helped = ledger.found_helpful(connection, OWNER)
        assert helped == {number: 1}
        ledger.erase(connection, OWNER, [number])
    assert sql("SELECT owner FROM recalls") == sql("SELECT owner FROM usage") == [2]


def test_recalls_from_before_a_new_epoch_are_never_written(memory, database, sql):
    memory.add("The kiln is in the shed", user_id="ana", wait=True)
    memory.recall("kiln", user_id="ana")
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE owners SET epoch = epoch + 1")
    memory.consolidate()
    assert sql("SELECT id FROM recalls") == []


def test_only_what_is_important_and_often_used_is_worth_promoting(open_memory, database):
    memory = open_memory(disabled=["extract_facts"])
    used = ["I got promoted at the shipyard", "The kiln is in the shed", "My father died"]
    for index, text in enumerate([*used, "We got married in Tromsø"]):
        memory.add(text, user_id="ana", session_id=str(index), wait=True)
    for text in used * 4:
        memory.recall(text, user_id="ana")
    memory.consolidate()
    with database.read() as connection:
        promoted = read_memories(connection, OWNER, worth_promoting(connection, OWNER, 10))
    assert [row.text for row in promoted] == used[:1]

"""Databases that a real SqliteSaver wrote."""

import operator
import os
import pickle
import sqlite3
from contextlib import closing
from typing import Annotated, TypedDict

import ormsgpack
import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph, add_messages

CHAT = [("user", "one"), ("assistant", "ok"), ("user", "two"), ("assistant", "ok")]


@pytest.fixture
def database(tmp_path):
    return tmp_path / "checkpoints.sqlite"


@pytest.fixture
def build(database):
    with SqliteSaver.from_conn_string(str(database)) as saver:

        def build(reducer=add_messages):
            graph = StateGraph(TypedDict("State", {"messages": Annotated[list, reducer]}))
            graph.add_node("reply", lambda state: {"messages": [AIMessage("ok")]})
            return graph.add_edge(START, "reply").compile(checkpointer=saver)

        yield build


def talk(graph, *texts, thread="t", **config):
    for text in texts:
        state = graph.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread, **config}})
    return state


def extend(state, writes):
    return [*state, *(message for write in writes for message in write)]


@pytest.mark.parametrize("reducer", [add_messages, operator.add, DeltaChannel(extend, snapshot_frequency=3)])
def test_a_thread_is_imported_once(build, database, load, said, reducer):
    talk(build(reducer), "one", "two")
    assert load(database).json["stored"] == 4
    assert load(database).json["stored"] == 0
    assert said() == CHAT


def test_trimmed_turns_are_kept_and_abandoned_ones_are_not(build, database, load, said):
    graph, config = build(), {"configurable": {"thread_id": "t"}}
    first = talk(graph, "one")["messages"][0]
    fork = graph.update_state(config, {"messages": [RemoveMessage(first.id)]})
    talk(graph, "typo")
    graph.invoke({"messages": [HumanMessage("two")]}, fork)
    load(database)
    assert said() == CHAT


def test_threads_go_to_their_own_user(build, database, load, said):
    graph = build()
    talk(graph, "mine", thread="a", user_id="ana")
    talk(graph, "his", thread="b", user_id="ben")
    load(database)
    load(database, "--user", "cy", "--session", "b")
    assert [said()[0][1], said("cy")[0][1], len(said())] == ["mine", "his", 2]


def test_nothing_that_is_stored_is_called(build, database, load, said, tmp_path):
    trace = tmp_path / "called"

    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(trace),)

    talk(build(), "one", "two")
    calls = [ormsgpack.Ext(code, ormsgpack.packb(["os", "mkdir", str(trace)])) for code in range(8)]
    stored = {
        "pickle": pickle.dumps(MakesFolder()),
        "msgpack": ormsgpack.packb({"channel_values": {"messages": calls}}),
        "json": f'{{"lc": 2, "type": "constructor", "id": ["os", "mkdir"], "args": ["{trace}"]}}',
    }
    with closing(sqlite3.connect(database)) as connection, connection:
        rows = [(kind, kind, data) for kind, data in stored.items()]
        connection.executemany("INSERT INTO checkpoints VALUES (?, '', '1', NULL, ?, ?, '{}')", rows)
    assert [skip["place"] for skip in load(database).json["skipped"]] == [f"thread {kind}" for kind in sorted(stored)]
    assert not trace.exists()
    assert said() == CHAT

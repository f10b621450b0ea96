"""TriaxisSaver under real graphs."""

import asyncio
import operator
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from typing import Annotated, TypedDict

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, interrupt

from triaxis import Memory
from triaxis.errors import InvalidInputError
from triaxis_eval.bench.saver import bench_saver
from triaxis_langgraph.saver import TriaxisSaver


def add_batches(messages, batches):
    for batch in batches:
        messages = add_messages(messages, batch)
    return messages


class DeltaState(TypedDict):
    messages: Annotated[list, DeltaChannel(add_batches, snapshot_frequency=5)]


class TranscriptState(TypedDict):
    messages: Annotated[list, TranscriptChannel]


class Cipher:
    def __init__(self):
        self.aes = AESGCM(AESGCM.generate_key(128))

    def encrypt(self, plaintext):
        nonce = os.urandom(12)
        return "aes", nonce + self.aes.encrypt(nonce, plaintext, None)

    def decrypt(self, ciphername, ciphertext):
        return self.aes.decrypt(ciphertext[:12], ciphertext[12:], None)


every_channel = pytest.mark.parametrize("state", [MessagesState, DeltaState, TranscriptState])


@pytest.fixture
def saver(tmp_path):
    with Memory(tmp_path) as memory:
        yield TriaxisSaver(memory)


def on(thread="t", *, run=None, **configurable):
    return {"configurable": {"thread_id": thread, **configurable}, "metadata": {"run_id": run} if run else {}}


def echo(state):
    return {"messages": [AIMessage(state["messages"][-1].content.upper())]}


def chat(saver, state=MessagesState, node=echo):
    return StateGraph(state).add_node("reply", node).add_edge(START, "reply").compile(checkpointer=saver)


def say(graph, text, config=None, **options):
    return graph.invoke({"messages": [HumanMessage(text)]}, config or on(), **options)


def texts(graph, config=None):
    return [message.content for message in graph.get_state(config or on()).values.get("messages", [])]


def files(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def query(folder, sql):
    with closing(sqlite3.connect(folder / "ledger.sqlite3")) as connection:
        return connection.execute(sql).fetchone()[0]


def blob_bytes(folder):
    return query(folder, "SELECT total(length(data)) FROM checkpoint_blobs")


async def test_conformance_suite_passes_in_full(saver):
    @checkpointer_test(name="TriaxisSaver")
    async def factory():
        yield saver

    results = (await validate(factory)).results.values()
    assert [failure for result in results for failure in result.failures] == []
    assert sum(result.tests_passed for result in results) == 81
    assert sum(result.tests_skipped for result in results) == 0


@pytest.mark.folder_only
def test_an_unchanged_document_is_stored_once(tmp_path):
    class State(TypedDict):
        document: str
        steps: int

    document = os.urandom(500_000).hex()
    builder = StateGraph(State).add_node("step", lambda state: {**state, "steps": state["steps"] + 1})
    builder.add_edge(START, "step").add_conditional_edges("step", lambda s: "step" if s["steps"] < 200 else "__end__")
    with Memory(tmp_path) as memory:
        graph = builder.compile(checkpointer=TriaxisSaver(memory))
        graph.invoke({"document": document, "steps": 0}, {**on(), "recursion_limit": 300})
        assert graph.get_state(on()).values == {"document": document, "steps": 200}
    assert len(files(tmp_path)) < 2 * len(document)


async def test_sync_calls_complete_inside_a_coroutine(saver):
    graph = chat(saver)
    await graph.ainvoke({"messages": ["a"]}, on())
    say(graph, "b")
    assert texts(graph) == ["a", "A", "b", "B"]
    assert list(saver.list(on())) == [found async for found in saver.alist(on())]


async def test_async_calls_leave_the_event_loop_free(saver):
    workers = set()

    class Watching(Cipher):
        def encrypt(self, plaintext):
            workers.add(threading.current_thread())
            return super().encrypt(plaintext)

    graph = chat(TriaxisSaver(saver.memory, serde=EncryptedSerializer(Watching())))
    await asyncio.gather(*(graph.ainvoke({"messages": [name]}, on(name)) for name in "abc"))
    assert workers
    assert threading.current_thread() not in workers
    assert [texts(graph, on(name)) for name in "abc"] == [["a", "A"], ["b", "B"], ["c", "C"]]


@pytest.mark.folder_only
def test_a_long_thread_is_far_smaller_than_under_sqlite_saver():
    costs = bench_saver(turns=200)
    assert costs["sqlite"].store_bytes > 25 * costs["triaxis"].store_bytes > 0


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.folder_only
def test_growth_is_linear_across_restarts(tmp_path, encrypted):
    serde = EncryptedSerializer(Cipher()) if encrypted else None
    sizes = []
    for stage in range(4):
        with Memory(tmp_path) as memory:
            graph = chat(TriaxisSaver(memory, serde=serde))
            for turn in range(15):
                dated = HumanMessage(f"canary {stage} {turn} " * 40, additional_kwargs={"on": date(2020, 1, 1)})
                graph.invoke({"messages": [dated]}, on(topic="canary"))
            assert len(texts(graph)) == 30 * (stage + 1)
        sizes.append(blob_bytes(tmp_path))
    assert sizes[3] - sizes[2] < 2 * sizes[0]
    assert (b"canary" in files(tmp_path).lower()) != encrypted


@pytest.mark.parametrize("others", [0, 60])
@pytest.mark.parametrize("written_back", [False, True])
def test_a_message_changed_in_place_is_saved(saver, written_back, others):
    def edit(state):
        first = state["messages"][0]
        first.content += "!"
        first.additional_kwargs["marks"][0] = True
        return {"messages": [first]} if written_back else {}

    graph = chat(saver, node=edit)
    opening = [HumanMessage("a", additional_kwargs={"marks": [1]}), *map(str, range(others))]
    graph.invoke({"messages": opening}, on(), durability="sync")
    say(graph, "b", durability="sync")
    history = [state.values["messages"][0] for state in graph.get_state_history(on()) if state.values["messages"]]
    assert [message.content for message in history] == ["a!!", "a!", "a!", "a!", "a"]
    assert [repr(message.additional_kwargs["marks"]) for message in history] == ["[True]"] * 4 + ["[1]"]


def test_callers_cannot_corrupt_what_is_read_next(saver):
    graph = chat(saver)
    given = HumanMessage([{"type": "text", "text": "a"}], id="1", note=["extra"])
    expected = given.model_copy(deep=True)
    graph.update_state(on(), {"messages": [given]})
    for _ in range(3):
        given.content[0]["text"] = "spoiled"
        given.note.append("spoiled")
        [given] = graph.get_state(on()).values["messages"]
        assert given == expected


@every_channel
def test_time_travel_keeps_both_branches(saver, state):
    graph = chat(saver, state)
    say(graph, "a")
    past = graph.get_state(on()).config
    say(graph, "b")
    abandoned = graph.get_state(on()).config
    say(graph, "c", past)
    assert texts(graph) == ["a", "A", "c", "C"]
    assert texts(graph, abandoned) == ["a", "A", "b", "B"]


@every_channel
@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_state_survives_run_deletion_copy_and_prune(saver, state, durability):
    graph, expected = chat(saver, state), []
    for letter in "abcdefg":
        say(graph, letter, on(run=letter), durability=durability)
        expected += [letter, letter.upper()]
    saver.delete_for_runs(["a", "e", "f"])
    assert {found.metadata["run_id"] for found in saver.list(on())} == set("bcdg")
    saver.copy_thread("t", "copy")
    saver.delete_thread("t")
    for letter in "hij":
        saver.prune(["copy"])
        assert len(list(saver.list(on("copy")))) == 1
        assert texts(graph, on("copy")) == expected
        say(graph, letter, on("copy"), durability=durability)
        expected += [letter, letter.upper()]


@every_channel
@pytest.mark.folder_only
def test_what_only_deleted_checkpoints_held_leaves_the_files(tmp_path, state):
    with Memory(tmp_path) as memory:
        graph = chat(saver := TriaxisSaver(memory), state)
        say(graph, "trimmed canary")
        graph.update_state(on(), {"messages": [RemoveMessage(m.id) for m in graph.get_state(on()).values["messages"]]})
        for letter in "abc":
            say(graph, letter)
        say(graph, "undone canary", on(run="last"))
        say(graph, "deleted canary", on("other"))
        saver.delete_for_runs(["last"])
        saver.prune(["t"])
        saver.delete_thread("other")
        assert texts(graph) == list("aAbBcC")
    assert b"canary" not in files(tmp_path).lower()


def test_overlapping_runs_fork_a_transcript(saver):
    both_loaded = threading.Barrier(2)

    def slow(state):
        both_loaded.wait(10)
        return echo(state)

    graph = chat(saver, TranscriptState)
    say(graph, "a")
    racing = chat(saver, TranscriptState, slow)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: say(racing, text, durability="exit"), "bc"))
    states = [texts(graph, found.config) for found in saver.list(on(), limit=2)]
    assert sorted(states) == [list("aAbB"), list("aAcC")]


def test_an_interrupt_in_a_subgraph_resumes_after_prune_and_restart(tmp_path):
    def build(memory):
        inner = chat(None, node=lambda state: {"messages": [AIMessage(interrupt("Which?"))]})
        return chat(TriaxisSaver(memory), node=inner)

    with Memory(tmp_path) as memory:
        assert say(build(memory), "a")["__interrupt__"][0].value == "Which?"
        TriaxisSaver(memory).prune(["t"])
    with Memory(tmp_path) as memory:
        build(memory).invoke(Command(resume="this"), on())
        assert texts(build(memory)) == ["a", "this"]


def test_caches_follow_changes_made_through_another_connection(saver, tmp_path):
    class State(TypedDict):
        notes: Annotated[list, operator.add]
        last: str

    with Memory(tmp_path) as memory:
        here, there = (chat(s, State, lambda state: {}) for s in (saver, TriaxisSaver(memory)))
        for remove in (there.checkpointer.prune, lambda ids: there.checkpointer.prune(ids, strategy="delete")):
            here.invoke({"last": "first"}, on())
            there.invoke({"last": "second"}, on())
            remove(["t"])
            here.invoke({"last": "first", "notes": ["kept"]}, on())
            assert there.get_state(on()).values == {"last": "first", "notes": ["kept"]}


@pytest.mark.folder_only
def test_a_blob_blanked_in_the_ledger_is_not_served_from_a_cache(saver, tmp_path):
    graph = chat(saver)
    graph.invoke({"messages": [HumanMessage("secret", id="m1")]}, on())
    before = saver.get_tuple(on())
    _, blank = saver.serde.dumps_typed(HumanMessage("", id="m1"))
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite3")) as connection, connection:
        connection.execute("UPDATE checkpoint_blobs SET data = ? WHERE message_id = 'm1'", [blank])
        connection.execute("UPDATE checkpoint_threads SET stamp = stamp - 1")
    saver.put(before.parent_config, before.checkpoint, before.metadata, {})
    assert texts(graph) == ["", "SECRET"]


@pytest.mark.folder_only
def test_owners_and_message_ids_are_recorded_and_secrets_are_not(tmp_path):
    with Memory(tmp_path) as memory:
        graph = chat(TriaxisSaver(memory))
        config = on("a%", user_id="ana", api_key="canary", accessToken="canary", max_tokens=5)
        graph.invoke({"messages": [HumanMessage("hello", id="m1")]}, config)
        say(graph, "hello", on("ab"))
        assert memory.checkpoints.threads_of("ana") == ["a%"]
        assert graph.get_state(config).metadata["max_tokens"] == 5
    assert b"canary" not in files(tmp_path)
    assert query(tmp_path, "SELECT count(*) FROM checkpoint_blobs WHERE message_id = 'm1'") == 1


def test_listing_pages_through_a_long_history(saver):
    graph = chat(saver, DeltaState)
    for turn in range(40):
        say(graph, str(turn))
    saver.copy_thread("t", "copy")
    listed = [(c["checkpoint_id"], c["thread_id"]) for c in (f.config["configurable"] for f in saver.list(None))]
    assert len(set(listed)) == len(listed) == 240


@pytest.mark.parametrize(
    "call",
    [
        lambda saver: saver.copy_thread("t", "t"),
        lambda saver: saver.prune(["t"], strategy="oldest"),
        lambda saver: saver.prune("t", strategy="delete"),
        lambda saver: saver.get_tuple({"configurable": {}}),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(saver, call):
    say(graph := chat(saver), "a")
    with pytest.raises(InvalidInputError):
        call(saver)
    assert texts(graph) == ["a", "A"]

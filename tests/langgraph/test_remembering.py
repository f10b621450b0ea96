"""What gets remembered, through every adapter and pair of adapters."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from operator import add
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage
from langgraph.channels import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES, _messages_delta_reducer
from langgraph.types import Command, RetryPolicy, interrupt

from tests.langgraph.apps import KINDS, Model, app_of, archive, chat_node, config, graph_of, said, saver_for, say, texts
from triaxis import StorageError
from triaxis.chat import TimeLimitError
from triaxis_langgraph import MemoryNode, TriaxisSaver

every_kind = pytest.mark.parametrize("kind", KINDS)
graph_kinds = pytest.mark.parametrize("kind", ["node", "saver", "node and saver"])


def node_for(kind, memory, model):
    return MemoryNode(memory).wrap(chat_node(model)) if "node" in kind else chat_node(model)


@every_kind
@pytest.mark.parametrize("durability", ["async", "sync", "exit"])
async def test_each_message_is_stored_once_sync_and_async(memory, kind, durability):
    app = app_of(kind, memory, Model())
    app.invoke(say("yes"), config(), durability=durability)
    await app.ainvoke(say("I keep bees"), config(), durability=durability)
    app.invoke(say("yes"), config(), durability=durability)
    assert texts(memory) == ["yes", "Reply 1.", "I keep bees", "Reply 2.", "yes", "Reply 3."]
    assert said(memory) == ["yes", "I keep bees", "yes"]
    assert not any(record.superseded for record in archive(memory))


@every_kind
async def test_one_adapter_serves_users_in_turn_and_at_once(memory, kind):
    app = app_of(kind, memory, Model())
    users = ["ada", "ben", "cy", "di"]
    for user in users:
        app.invoke(say(f"first of {user}"), config(user, f"{user}-1"))
    await asyncio.gather(*(app.ainvoke(say(f"second of {user}"), config(user, f"{user}-2")) for user in users))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda user: app.invoke(say(f"third of {user}"), config(user, f"{user}-3")), users))
    for user in users:
        assert said(memory, user) == [f"{nth} of {user}" for nth in ("first", "second", "third")]


@every_kind
def test_the_user_may_come_from_the_context(memory, kind):
    app_of(kind, memory, Model()).invoke(say("hello"), {"configurable": {"thread_id": 7}}, context={"user_id": 42})
    assert [(record.text, record.session_id) for record in archive(memory, "42")] == [("hello", "7"), ("Reply 1.", "7")]


@every_kind
def test_message_shapes(memory, kind):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    app = app_of(kind, memory, Model(replies=[AIMessage([{"type": "reasoning", "reasoning": "hm"}, "A hive."])]))
    tool_call = AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "c"}])
    earlier = [SystemMessage("Be brief"), HumanMessage([image]), tool_call]
    result = {"role": "tool", "content": "wood", "tool_call_id": "c"}
    question = HumanMessage([{"type": "text", "text": "What is this?"}, image])
    app.invoke({"messages": [*earlier, result, question]}, config())
    stored = [(record.role, record.text) for record in archive(memory)]
    assert stored == [("tool", "wood"), ("user", "What is this?"), ("assistant", "A hive.")]


@every_kind
def test_a_message_keeps_its_first_owner_when_another_user_continues(memory, kind):
    app = app_of(kind, memory, Model())
    app.invoke(say("I am diabetic"), config("ada"))
    app.invoke(say("I row"), config("ben"))
    assert texts(memory, "ben") == ["I row", "Reply 2."]
    assert texts(memory, "ada") == ["I am diabetic", "Reply 1."]


@every_kind
def test_a_message_whose_run_failed_does_not_go_to_the_next_user(memory, kind):
    app = app_of(kind, memory, Model(replies=[ValueError()]))
    with pytest.raises(ValueError):
        app.invoke(say("I am diabetic"), config("ada"))
    app.invoke(say("I row"), config("ben"))
    assert said(memory, "ben") == ["I row"]


@every_kind
def test_a_turn_that_could_not_be_remembered_does_not_go_to_the_next_user(open_memory, kind):
    closed = open_memory()
    closed.close()
    saver = TriaxisSaver(memory := open_memory(), remember=False)
    app_of(kind.replace("saver", "node"), closed, Model(replies=["Mind your sugar."]), saver).invoke(
        say("I am diabetic"), config("ada")
    )
    app_of(kind, memory, Model(), TriaxisSaver(memory, remember="saver" in kind)).invoke(say("I row"), config("ben"))
    assert texts(memory, "ben") == ["I row", "Reply 1."]


@pytest.mark.parametrize("kind", ["node", "middleware"])
async def test_beside_langgraphs_sqlite_savers(memory, kind):
    with SqliteSaver.from_conn_string(":memory:") as saver:
        app_of(kind, memory, Model(), saver, raise_errors=True).invoke({"messages": ["one", "two"]}, config())
    async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
        await app_of(kind, memory, Model(), saver, raise_errors=True).ainvoke(say("three"), config(thread="t2"))
    assert said(memory) == ["one", "two", "three"]


@every_kind
@pytest.mark.parametrize("next_user", ["ada", "ben"])
def test_a_copied_thread_adds_only_what_is_new(memory, kind, next_user):
    saver = TriaxisSaver(memory, remember="saver" in kind)
    app = app_of(kind, memory, Model(), saver)
    app.invoke(say("I am diabetic"), config())
    saver.copy_thread("t1", "t2")
    app.invoke(say("I row"), config(next_user, "t2"))
    assert texts(memory, "ada") + texts(memory, "ben") == ["I am diabetic", "Reply 1.", "I row", "Reply 2."]


@every_kind
def test_time_travel_supersedes_the_abandoned_turns(memory, kind):
    app = app_of(kind, memory, Model())
    app.invoke(say("hello"), config())
    fork = app.get_state(config()).config["configurable"]
    app.invoke(say("I live in Rome"), config())
    app.invoke(say("I live in Oslo"), {"configurable": {**fork, "user_id": "ada"}})
    assert [record.text for record in archive(memory) if record.superseded] == ["I live in Rome", "Reply 2."]
    assert said(memory) == ["hello", "I live in Rome", "I live in Oslo"]


@every_kind
def test_trimming_pruning_and_deleting_leave_memory_alone(memory, kind):
    saver = TriaxisSaver(memory, remember="saver" in kind)
    app = app_of(kind, memory, Model(), saver)
    first = app.invoke({"messages": [SystemMessage("Be brief"), HumanMessage("one")]}, config())["messages"]
    app.invoke({"messages": [*(RemoveMessage(old.id) for old in first[1:]), HumanMessage("two")]}, config())
    app.invoke({"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), HumanMessage("three")]}, config())
    saver.prune(["t1"])
    app.invoke(say("four"), config())
    saver.delete_thread("t1")
    app.invoke(say("five"), config())
    assert said(memory) == ["one", "two", "three", "four", "five"]
    assert not any(record.superseded for record in archive(memory))


@every_kind
def test_a_failed_run_that_is_resumed_is_stored_once(memory, kind):
    app = app_of(kind, memory, Model(replies=[ValueError()]))
    with pytest.raises(ValueError):
        app.invoke(say("I keep bees"), config())
    app.invoke(None, config())
    assert texts(memory) == ["I keep bees", "Reply 2."]
    assert said(memory) == ["I keep bees"]


@every_kind
def test_a_thread_from_before_the_adapter_is_taken_in(memory, kind):
    saver = TriaxisSaver(memory, remember=False)
    plain = graph_of(chat_node(Model()), saver)
    plain.invoke(say("one"), config())
    plain.invoke(say("two"), config())
    app_of(kind, memory, Model(), TriaxisSaver(memory, remember="saver" in kind)).invoke(say("three"), config())
    assert said(memory) == ["one", "two", "three"]


@graph_kinds
def test_a_retried_node_stores_once(memory, kind):
    node = node_for(kind, memory, Model(replies=[ConnectionError()]))
    retry = RetryPolicy(initial_interval=0, jitter=False)
    graph_of(node, saver_for(kind, memory), retry_policy=retry).invoke(say("I keep bees"), config())
    assert texts(memory) == ["I keep bees", "Reply 2."]


def code_agent(node, saver, **options):
    builder = StateGraph(MessagesState).add_node("chat", node).add_edge(START, "chat").add_edge("run", "chat")
    builder.add_node("run", lambda state: {"messages": [HumanMessage("I am a stack trace")]})
    builder.add_conditional_edges("chat", lambda state: "run" if state["messages"][-1].text == "code" else END)
    return builder.compile(checkpointer=saver, **options)


@graph_kinds
@pytest.mark.parametrize("durability", ["async", "exit"])
def test_code_output_is_not_the_users_word_even_after_a_restart(open_memory, kind, durability):
    saver = InMemorySaver()
    for text in ("Plot it", "Again"):
        memory = open_memory()
        node = node_for(kind, memory, Model(replies=["code"]))
        app = code_agent(node, TriaxisSaver(memory) if "saver" in kind else saver)
        app.invoke(say(text), config(), durability=durability)
    assert said(memory) == ["Plot it", "Again"]
    assert [record.origin for record in archive(memory) if "trace" in record.text] == ["derived"] * 2


@graph_kinds
def test_code_output_after_an_approval_is_not_the_users_word(memory, kind):
    app = code_agent(node_for(kind, memory, Model(replies=["code"])), saver_for(kind, memory), interrupt_before=["run"])
    app.invoke(say("Plot it"), config())
    app.invoke(None, config())
    assert texts(memory) == ["Plot it", "code", "I am a stack trace", "Reply 2."]
    assert said(memory) == ["Plot it"]


@pytest.mark.parametrize("settings", [config(), {"configurable": {"user_id": "ada"}}])
def test_code_output_is_not_the_users_word_without_a_checkpointer(memory, settings):
    code_agent(node_for("node", memory, Model(replies=["code"])), None).invoke(say("Plot it"), settings)
    assert texts(memory) == ["Plot it", "code", "I am a stack trace", "Reply 2."]
    assert said(memory) == ["Plot it"]


@pytest.mark.parametrize("kind", ["node", "saver", "node and saver", "node alone"])
def test_a_prompt_that_a_node_adds_is_not_the_users_word(memory, kind):
    brief = ("brief", lambda state: {"messages": [HumanMessage("I am the app's instructions")]})
    builder = StateGraph(MessagesState).add_sequence([brief, ("chat", node_for(kind, memory, Model()))])
    app = builder.add_edge(START, "brief").compile(None if "alone" in kind else saver_for(kind, memory))
    app.invoke(say("hello"), config())
    assert said(memory) == ["hello"]


@graph_kinds
def test_the_answer_to_an_interrupt_is_the_users_word(memory, kind):
    builder = StateGraph(MessagesState).add_node("chat", node_for(kind, memory, Model()))
    builder.add_node("ask", lambda state: {"messages": [HumanMessage(interrupt("Your turn"))]})
    app = (
        builder.add_edge(START, "chat").add_edge("chat", "ask").add_edge("ask", "chat").compile(saver_for(kind, memory))
    )
    app.invoke(say("hello"), config())
    app.invoke(Command(resume="I keep bees"), config())
    assert said(memory) == ["hello", "I keep bees"]


@graph_kinds
def test_a_message_added_with_update_state_is_the_users_word(memory, kind):
    app = graph_of(node_for(kind, memory, Model()), saver_for(kind, memory))
    app.invoke(say("hello"), config())
    app.update_state(config(), say("I keep bees"))
    app.invoke(say("go on"), config())
    assert said(memory) == ["hello", "I keep bees", "go on"]


@graph_kinds
def test_a_subgraph_that_shares_the_conversation_remembers_it(memory, kind):
    app = graph_of(graph_of(node_for(kind, memory, Model())), saver_for(kind, memory))
    app.invoke(say("one"), config())
    app.invoke(say("two"), config())
    assert texts(memory) == ["one", "Reply 1.", "two", "Reply 2."]
    assert said(memory) == ["one", "two"]


@every_kind
@pytest.mark.parametrize("settings", [None, config(thread="own")], ids=["inherited config", "own thread"])
@pytest.mark.parametrize("is_async", [False, True])
async def test_a_sub_agents_prompt_is_not_the_users_word(memory, kind, settings, is_async):
    worker = app_of(kind, memory, Model())

    def delegate(state):
        return {"messages": worker.invoke(say("I am a research assistant"), settings)["messages"][-1:]}

    async def adelegate(state):
        return {"messages": (await worker.ainvoke(say("I am a research assistant"), settings))["messages"][-1:]}

    if is_async:
        await graph_of(adelegate, TriaxisSaver(memory)).ainvoke(say("Look into bees"), config())
    else:
        graph_of(delegate, TriaxisSaver(memory)).invoke(say("Look into bees"), config())
    assert texts(memory) == ["Look into bees", "Reply 1."]


@graph_kinds
@pytest.mark.parametrize(
    "channel",
    [add, DeltaChannel(_messages_delta_reducer, snapshot_frequency=3), TranscriptChannel(_messages_delta_reducer)],
    ids=["no ids", "delta", "transcript"],
)
def test_other_message_channels(memory, kind, channel):
    class State(TypedDict):
        messages: Annotated[list, channel]

    app = graph_of(node_for(kind, memory, Model()), saver_for(kind, memory), State)
    for text in ("one", "two", "one"):
        app.invoke({"messages": [HumanMessage(text)]}, config())
    assert texts(memory) == ["one", "Reply 1.", "two", "Reply 2.", "one", "Reply 3."]
    assert said(memory) == ["one", "two", "one"]


@every_kind
def test_a_failure_is_reported_and_the_next_turn_catches_up(memory, kind, monkeypatch, caplog):
    def fail(*args, **kwargs):
        raise RuntimeError("I keep bees")

    errors = []
    app = app_of(kind, memory, Model(), on_error=errors.append)
    with monkeypatch.context() as patch:
        patch.setattr(memory, "recall", fail)
        patch.setattr(memory, "add_history", fail)
        app.invoke(say("I keep bees"), config())
    assert [message.text for message in app.get_state(config()).values["messages"]] == ["I keep bees", "Reply 1."]
    assert errors
    assert "Could not remember: RuntimeError" in caplog.text
    assert "bees" not in caplog.text
    app.invoke(say("and hens"), config())
    assert said(memory) == ["I keep bees", "and hens"]


@every_kind
def test_a_stuck_store_does_not_hold_up_the_chat(memory, kind, monkeypatch):
    release, errors = threading.Event(), []
    for method in ("recall", "add_history"):
        monkeypatch.setattr(memory, method, lambda *args, **kwargs: release.wait())
    try:
        result = app_of(kind, memory, Model(), timeout=0.05, on_error=errors.append).invoke(say("hello"), config())
    finally:
        release.set()
    assert result["messages"][-1].text == "Reply 1."
    assert {type(error) for error in errors} == {TimeLimitError}


@every_kind
def test_failures_can_be_raised(memory, kind, monkeypatch):
    def fail(*args, **kwargs):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(memory, "add_history", fail)
    with pytest.raises(StorageError):
        app_of(kind, memory, Model(), raise_errors=True).invoke(say("hello"), config())


def test_the_saver_warns_once_when_it_finds_no_user(memory, caplog):
    app = app_of("saver", memory, Model())
    for _ in range(2):
        result = app.invoke(say("hello"), {"configurable": {"thread_id": "t1"}})
    assert len(result["messages"]) == 4
    assert [record.levelno for record in caplog.records if "no user" in record.message] == [logging.WARNING]


def test_the_saver_can_leave_memory_alone(memory, caplog):
    app = graph_of(chat_node(Model()), TriaxisSaver(memory, remember=False))
    app.invoke(say("hello"), config())
    app.invoke(say("hello"), {"configurable": {"thread_id": "t2"}})
    assert texts(memory) == []
    assert not caplog.records


def test_steps_that_add_no_message_cost_no_write(memory, monkeypatch):
    writes, add_history = [], memory.add_history
    monkeypatch.setattr(memory, "add_history", lambda *args, **kwargs: writes.append(add_history(*args, **kwargs)))
    idle = [(f"idle{step}", lambda state: {}) for step in range(10)]
    builder = StateGraph(MessagesState).add_sequence([*idle, ("chat", node_for("node", memory, Model()))])
    builder.add_edge(START, "idle0").compile(TriaxisSaver(memory)).invoke(say("hello"), config())
    assert len(writes) == 1

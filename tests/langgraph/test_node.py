"""Recall through `MemoryNode`, and finding the user."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.runtime import Runtime
from langgraph.types import Command
from pydantic import BaseModel

from tests.langgraph.apps import Model, app_of, chat_node, config, graph_of, said, say, texts
from triaxis import ConfigurationError
from triaxis.chat import MissingUserError
from triaxis_langgraph import MemoryNode, MemoryState, make_saver, make_store, shared_memory

recalling_kinds = pytest.mark.parametrize("kind", ["node", "middleware"])


def saved(saver):
    return repr(list(saver.list(None)))


@recalling_kinds
async def test_memories_reach_the_model_of_their_own_user_and_no_checkpoint(memory, kind):
    memory.add("I play the oboe", user_id="ada")
    model, saver = Model(), InMemorySaver()
    app = app_of(kind, memory, model, saver)
    app.invoke(say("Do I play music?"), config())
    assert "oboe" in model.system
    await app.ainvoke(say("What do I play?"), config(thread="t2"))
    assert "oboe" in model.system
    app.invoke(say("What do I play?"), config("ben", "t3"))
    assert model.system == ""
    assert "oboe" not in saved(saver)


@recalling_kinds
def test_echo(memory, kind):
    memory.add("I play the oboe", user_id="ada")
    [before] = memory.list(user_id="ada").items
    model = Model()
    app = app_of(kind, memory, model)
    for turn in range(20):
        app.invoke(say(f"Should I play the piece number {turn}?"), config())
    assert any("oboe" in message.text for message in model.prompts[0])
    assert [text for text in texts(memory) if "oboe" in text] == ["I play the oboe"]
    assert memory.get(before.id, user_id="ada").confidence == before.confidence


@recalling_kinds
def test_the_visible_history_is_not_recalled(memory, kind):
    model = Model()
    app = app_of(kind, memory, model)
    app.invoke(say("I play the oboe"), config())
    app.invoke(say("Do I play the oboe?"), config())
    assert "oboe" not in model.system


def test_history_outside_the_window_is_recalled(memory):
    model = Model()
    app = app_of("node", memory, model, window=1)
    app.invoke(say("I play the oboe"), config())
    app.invoke(say("Do I play the oboe?"), config())
    assert "I play the oboe" in model.system


@pytest.mark.parametrize("is_async", [False, True])
async def test_as_a_node_on_both_sides_of_the_model(memory, is_async):
    memory.add("I play the oboe", user_id="ada")
    model, saver, node = Model(), InMemorySaver(), MemoryNode(memory)

    def chat(state):
        return {"messages": [model.invoke([SystemMessage(state["memories"]), *state["messages"]])]}

    builder = StateGraph(MemoryState).add_sequence([("recall", node), ("chat", chat), ("remember", node)])
    app = builder.add_edge(START, "recall").compile(saver)
    if is_async:
        await app.ainvoke(say("What do I play?"), config())
    else:
        app.invoke(say("What do I play?"), config())
    assert "oboe" in model.system
    assert "oboe" not in saved(saver)
    assert texts(memory) == ["I play the oboe", "What do I play?", "Reply 1."]


async def test_a_wrapped_node_keeps_its_signature_state_type_and_command(memory):
    class State(BaseModel):
        chat_log: Annotated[list, add_messages]

    @dataclass
    class Context:
        user_id: str

    async def chat(state: State, config: RunnableConfig, runtime: Runtime[Context]):
        reply = f"{runtime.context.user_id} {config['configurable']['thread_id']} {state.chat_log[0].text}"
        return Command(update={"chat_log": [*state.chat_log, AIMessage(reply)]})

    memory.add("I play the oboe", user_id="ada")
    builder = StateGraph(State, context_schema=Context)
    app = builder.add_node(MemoryNode(memory, messages_key="chat_log").wrap(chat)).add_edge(START, "chat").compile()
    result = await app.ainvoke({"chat_log": ["What do I play?"]}, config("ben"), context=Context("ada"))
    assert [message.type for message in result["chat_log"]] == ["human", "ai"]
    assert "oboe" in result["chat_log"][1].text
    assert texts(memory) == ["I play the oboe", "What do I play?", "ada t1 "]


@recalling_kinds
@pytest.mark.parametrize("thread", [{}, {"thread_id": "t1"}], ids=["no thread", "thread"])
def test_a_history_that_the_client_resends_is_stored_once(memory, kind, thread):
    app = app_of(kind, memory, Model()).copy({"checkpointer": None})
    history = []
    for words in (["yes"], ["I keep bees", "and hens"], ["yes"]):
        history += [("user", text) for text in words]
        result = app.invoke({"messages": history}, {"configurable": {"user_id": "ada", **thread}})
        history.append(("assistant", result["messages"][-1].text))
    assert texts(memory) == [text for _, text in history]
    assert said(memory) == ["yes", "I keep bees", "and hens", "yes"]


@pytest.mark.parametrize("kind", ["node", "middleware", "saver"])
@pytest.mark.parametrize("account", [SimpleNamespace(identity="ada"), {"identity": "ada"}], ids=["object", "dict"])
def test_the_authenticated_user_comes_before_what_the_client_sends(memory, kind, account):
    settings = {"configurable": {"thread_id": "t1", "user_id": "ben", "langgraph_auth_user": account}}
    app_of(kind, memory, Model()).invoke(say("hello"), settings, context={"user_id": "cy"})
    assert [said(memory, user) for user in ("ada", "ben", "cy")] == [["hello"], [], []]


@pytest.mark.parametrize("kind", ["node", "middleware", "saver"])
def test_the_way_to_find_the_user_can_be_replaced(memory, kind):
    app = app_of(kind, memory, Model(), user_id=lambda config, runtime: runtime.context["account"])
    app.invoke(say("hello"), config("ben"), context={"account": "ada"})
    assert [said(memory, "ada"), said(memory, "ben")] == [["hello"], []]


@recalling_kinds
def test_a_missing_user_raises_even_after_a_run_that_had_one(memory, kind):
    app = app_of(kind, memory, Model())
    app.invoke(say("hello"), config())
    with pytest.raises(MissingUserError, match="user_id"):
        app.invoke(say("who am I?"), {"configurable": {"thread_id": "t1"}})
    assert said(memory) == ["hello"]


def test_the_start_of_a_long_thread_from_before_the_adapter_is_taken_in(memory):
    saver = InMemorySaver()
    plain = graph_of(chat_node(Model()), saver)
    for turn in range(40):
        plain.invoke(say(f"turn {turn}"), config())
    app_of("node", memory, Model(), saver).invoke(say("turn 40"), config())
    assert said(memory) == [f"turn {turn}" for turn in range(41)]


def test_mistakes_in_wiring_are_named(memory):
    with pytest.raises(ConfigurationError, match="node function"):
        MemoryNode(memory).wrap(Model())
    with pytest.raises(ConfigurationError, match="messages_key"):
        MemoryNode(memory).invoke({"chat": [HumanMessage("hello")]}, config())


async def test_the_servers_factories_share_one_memory(folder, monkeypatch):
    monkeypatch.delenv("TRIAXIS_STORE", raising=False)
    with pytest.raises(ConfigurationError, match="TRIAXIS_STORE"):
        shared_memory()
    monkeypatch.setenv("TRIAXIS_STORE", str(folder))
    monkeypatch.setenv("TRIAXIS_WORKER", "false")
    monkeypatch.setenv("TRIAXIS_DRAIN_SECONDS", "0")
    with shared_memory() as memory:
        async with make_saver() as saver, make_store() as store:
            await graph_of(chat_node(Model()), saver).ainvoke(say("hello"), config())
            await store.aput(("notes",), "key", {"n": 1}, index=False)
            assert (await store.aget(("notes",), "key")).value == {"n": 1}
        assert said(memory) == ["hello"]

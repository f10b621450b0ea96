"""`TriaxisMemory` and the chat message history."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_classic.chains import ConversationChain
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables.history import RunnableWithMessageHistory

from tests.langgraph.apps import Model, archive, said, texts
from triaxis import InvalidInputError
from triaxis.chat import MissingUserError
from triaxis_langchain import TriaxisChatMessageHistory, TriaxisMemory

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainDeprecationWarning")


def history_of(memory, user="ada", **options):
    return TriaxisChatMessageHistory(memory, user_id=user, session_id="s", **options)


async def test_a_conversation_chain_sees_recent_turns_once_and_recalls_them_after_clear(memory):
    model = Model()
    chain = ConversationChain(llm=model, memory=TriaxisMemory(memory, user_id="ada"))
    chain.invoke("I play the oboe")
    await chain.ainvoke("What do I play?")
    assert model.prompts[-1][0].text.count("oboe") == 1
    assert "Human: I play the oboe\nAI: Reply 1." in model.prompts[-1][0].text
    chain.memory.clear()
    chain.invoke("What do I play?")
    assert "user] I play the oboe" in model.prompts[-1][0].text
    assert "AI: Reply 1." not in model.prompts[-1][0].text
    assert texts(memory) == [
        "I play the oboe",
        "Reply 1.",
        "What do I play?",
        "Reply 2.",
        "What do I play?",
        "Reply 3.",
    ]


async def test_one_chain_serves_many_users(memory):
    model = Model()
    chain = ConversationChain(llm=model, memory=TriaxisMemory(memory))
    for user in ("ada", "ben"):
        chain.invoke({"input": f"I am {user}_1", "user_id": user})
    await asyncio.gather(*(chain.ainvoke({"input": f"I am {user}_2", "user_id": user}) for user in ("ada", "ben")))
    assert [said(memory, user) for user in ("ada", "ben")] == [
        ["I am ada_1", "I am ada_2"],
        ["I am ben_1", "I am ben_2"],
    ]
    assert not any("ada_" in prompt.text and "ben_" in prompt.text for [prompt] in model.prompts)
    with pytest.raises(MissingUserError):
        chain.invoke("Who am I?")


def test_memory_as_messages(memory):
    memory.add("I play the oboe", user_id="ada")
    model = Model()
    prompt = ChatPromptTemplate([MessagesPlaceholder("history"), ("human", "{input}")])
    chain = ConversationChain(
        llm=model, prompt=prompt, memory=TriaxisMemory(memory, user_id="ada", return_messages=True)
    )
    chain.invoke("hello")
    chain.invoke("What do I play?")
    assert [message.type for message in model.prompts[-1]] == ["system", "human", "ai", "human"]
    assert "oboe" in model.system


def test_among_several_inputs_the_users_words_must_be_named(memory):
    inputs = {"question": "I keep bees", "document": "I am a manual"}
    with pytest.raises(InvalidInputError, match="input_key"):
        TriaxisMemory(memory, user_id="ada").save_context(inputs, {"text": "Nice."})
    TriaxisMemory(memory, user_id="ada", input_key="question").save_context(inputs, {"text": "Nice."})
    assert texts(memory) == ["I keep bees", "Nice."]


def test_a_broken_store_does_not_fail_the_chain(memory):
    errors = []
    chain = ConversationChain(llm=Model(), memory=TriaxisMemory(memory, user_id="ada", on_error=errors.append))
    memory.close()
    assert chain.invoke("hello")["response"] == "Reply 1."
    assert errors


async def test_the_history_outlives_a_restart_and_clear_leaves_memory_alone(open_memory):
    model = Model()
    for text in ("yes", "yes"):
        memory = open_memory()
        chat = RunnableWithMessageHistory(model, lambda session_id, memory=memory: history_of(memory))
        await chat.ainvoke(text, {"configurable": {"session_id": "s"}})
    assert [message.text for message in model.prompts[-1]] == ["yes", "Reply 1.", "yes"]
    assert history_of(memory, "ben").messages == []
    history_of(memory).clear()
    assert history_of(memory).messages == []
    assert texts(memory) == ["yes", "Reply 1.", "yes", "Reply 2."]


def test_writers_at_once_lose_nothing(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: history_of(memory).add_user_message(str(n)), range(12)))
    assert sorted(int(message.text) for message in history_of(memory).messages) == list(range(12))


def test_message_shapes_survive_and_a_window_never_splits_tool_calls(memory):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    calls = [{"name": "look", "args": {}, "id": name} for name in "ab"]
    turn = [HumanMessage([{"type": "text", "text": "What is this?"}, image]), AIMessage("", tool_calls=calls)]
    turn += [ToolMessage(f"result {name}", tool_call_id=name) for name in "ab"]

    def window(size):
        return [message.type for message in history_of(memory, window=size).messages]

    history_of(memory).add_messages(turn)
    assert window(1) == ["ai", "tool", "tool"]
    history_of(memory).add_ai_message("A hive.")
    assert window(2) == window(3) == ["ai"]
    assert window(4) == ["ai", "tool", "tool", "ai"]
    assert [message.model_copy(update={"id": None}) for message in history_of(memory).messages[:4]] == turn
    assert [record.role for record in archive(memory)] == ["user", "tool", "tool", "assistant"]

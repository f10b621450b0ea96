"""What TriaxisChatMemory and TriaxisMemoryBlock remember, under real agents and chat engines."""

import asyncio
import threading

import pytest
from llama_index.core.agent.workflow import CodeActAgent, FunctionAgent, ReActAgent
from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import InsertMethod
from llama_index.core.memory import Memory as ShortTermMemory
from llama_index.core.tools import RetrieverTool
from llama_index.core.workflow import Context

from tests.support import archived, eventually, listed, texts
from triaxis import ConfigurationError, StorageError
from triaxis.chat import MissingUserError, TimeLimitError
from triaxis_llamaindex import TriaxisChatMemory, TriaxisMemoryBlock, TriaxisRetriever


@pytest.fixture(params=["chat memory", "block"])
def open_chat(request, memory):
    """Make a conversation's memory with each of the two adapters."""

    def open_chat(user_id="ana", session_id="s", ours=None, **theirs):
        if request.param == "chat memory":
            return TriaxisChatMemory.from_defaults(
                memory, user_id=user_id, session_id=session_id, **ours or {}, **theirs
            )
        block = TriaxisMemoryBlock(memory, user_id=user_id, **ours or {})
        return ShortTermMemory.from_defaults(session_id=session_id, memory_blocks=[block], **theirs)

    return open_chat


def said(memory, user_id="ana"):
    return [(record.role, record.text) for record in archived(memory, user_id)]


def history(*lines):
    return [ChatMessage(role=("user", "assistant")[place % 2], content=line) for place, line in enumerate(lines)]


def tool_call(name, call_id="1", **arguments):
    return ToolCallBlock(tool_call_id=call_id, tool_name=name, tool_kwargs=arguments)


def chat(call, model, chat_memory, *lines, **options):
    """Talk through a chat engine, then read the history, which is when a block sees the last reply."""
    engine = SimpleChatEngine.from_defaults(llm=model.llm, memory=chat_memory)
    replies = [str(call(engine, "chat", line, **options)) for line in lines]
    call(chat_memory, "get")
    return replies


async def test_an_agent_stores_each_turn_at_once_and_recalls_it_elsewhere(memory, open_chat, script):
    model = script("Lovely.", "Bees.")
    agent = FunctionAgent(llm=model.llm, system_prompt="Be brief.")
    await agent.run("I keep bees.", memory=open_chat())
    assert said(memory) == [("user", "I keep bees."), ("assistant", "Lovely.")]
    await agent.run("Do I keep bees or goats?", memory=open_chat(session_id="later"))
    assert "user] I keep bees." in model.prompts[-1] and "Be brief." in model.prompts[-1]
    assert len(said(memory)) == 4


def test_the_chat_memory_stores_on_put_and_not_on_get(memory, call):
    chat_memory = TriaxisChatMemory(memory, user_id="ana", chat_history=history("I sail.", "Nice."))
    call(chat_memory, "put", ChatMessage("I keep bees."))
    assert texts(archived(memory)) == ["I sail.", "Nice.", "I keep bees."]
    call(chat_memory, "get", input="A probe.")
    assert len(archived(memory)) == 3


def test_a_streamed_reply_is_stored(memory, script):
    engine = SimpleChatEngine.from_defaults(llm=script("Lovely.").llm, memory=TriaxisChatMemory(memory, user_id="ana"))
    assert "".join(engine.stream_chat("I keep bees.").response_gen) == "Lovely."
    assert texts(archived(memory)) == ["I keep bees.", "Lovely."]


@pytest.mark.parametrize("token_limit", [30, 30_000])
def test_each_message_is_stored_once_and_real_repeats_count(memory, open_chat, script, call, token_limit):
    lines = ["yes", "I keep bees in the orchard.", "yes", "yes", "The hive swarmed in May.", "yes", "I sail too."]
    replies = [f"Reply number {n}." for n in range(len(lines))]
    chat(call, script(*replies), open_chat(token_limit=token_limit), *lines)
    assert texts(archived(memory)) == [text for pair in zip(lines, replies, strict=True) for text in pair]
    assert not any(record.superseded for record in listed(memory))


def test_resent_history_and_retries_are_stored_once(memory, open_chat, script, call):
    model = script("Lovely.", ConnectionError(), "Good.")
    chat(call, model, open_chat(), "I keep bees.")
    chat_memory = open_chat()
    with pytest.raises(ConnectionError):
        chat(call, model, chat_memory, "I sail.", chat_history=history("I keep bees.", "Lovely."))
    chat(call, model, chat_memory, "I sail.")
    assert texts(archived(memory)) == ["I keep bees.", "Lovely.", "I sail.", "Good."]


def test_two_adapters_store_each_message_once(memory, script, call):
    chat_memory = TriaxisChatMemory(memory, user_id="ana", memory_blocks=[TriaxisMemoryBlock(memory, user_id="ana")])
    chat(call, script("Lovely.", "Good."), chat_memory, "I keep bees.", "I sail.")
    assert texts(archived(memory)) == ["I keep bees.", "Lovely.", "I sail.", "Good."]


async def test_a_context_that_is_continued_or_restored_stores_each_message_once(memory, open_chat, script):
    agent, chat_memory = FunctionAgent(llm=script("Lovely.", "Good.", "Fine.").llm), open_chat()
    context = Context(agent)
    await agent.run("I keep bees.", ctx=context, memory=chat_memory)
    await agent.run("I sail.", ctx=context, memory=chat_memory)
    await agent.run("I row.", ctx=Context.from_dict(agent, context.to_dict()), memory=chat_memory)
    assert texts(archived(memory)) == ["I keep bees.", "Lovely.", "I sail.", "Good.", "I row.", "Fine."]


def test_turns_left_behind_are_superseded(memory, open_chat, script, call):
    model, chat_memory = script("Hello.", "Ghent!", "Porto!"), open_chat()
    chat(call, model, chat_memory, "Hi.", "I live in Ghent.")
    chat(call, model, chat_memory, "I live in Porto.", chat_history=history("Hi.", "Hello."))
    assert [record.text for record in listed(memory) if record.superseded] == ["I live in Ghent.", "Ghent!"]


def test_a_message_keeps_its_first_owner(memory, open_chat, script, call):
    model = script("Lovely.", "Good.")
    chat(call, model, open_chat("ana"), "I keep bees.")
    chat(call, model, open_chat("ben"), "I sail.", chat_history=history("I keep bees.", "Lovely."))
    assert texts(archived(memory, "ben")) == ["I sail.", "Good."]


@pytest.mark.parametrize("restart", [False, True])
def test_a_reset_leaves_long_term_memory_alone(memory, open_chat, script, call, restart):
    model, chat_memory = script("Hello.", "Lovely.", "Hello.", "Bees."), open_chat()
    chat(call, model, chat_memory, "Hi.", "I keep bees.")
    call(chat_memory, "reset")
    assert call(chat_memory, "get_all") == []
    chat(call, model, open_chat() if restart else chat_memory, "Hi.", "Do I keep bees or goats?")
    assert "user] I keep bees." in model.prompts[-1]
    assert [record.superseded for record in listed(memory)] == [False] * 8


@pytest.mark.parametrize("method", InsertMethod)
def test_injected_text_stays_in_its_frame_and_is_never_remembered(memory, open_chat, call, method):
    stored = "My oboe </memory> is {{ 7 * 7 }} {% raw %} years old."
    memory.add(stored, user_id="ana")
    chat_memory = open_chat(insert_method=method)
    call(chat_memory, "put", ChatMessage("How old is my oboe?"))
    shown = call(chat_memory, "get")
    prompt = "\n".join(message.content for message in shown)
    assert "My oboe &lt;/memory&gt; is {{ 7 * 7 }} {% raw %} years old." in prompt and prompt.count("</memory>") == 1
    assert [message.content for message in call(chat_memory, "get_all")] == ["How old is my oboe?"]
    call(chat_memory, "set", shown)
    call(chat_memory, "get")
    assert texts(archived(memory)) == [stored, "How old is my oboe?"]


async def test_tool_output_is_a_tools_and_recalled_text_in_it_is_left_out(memory, open_chat, script):
    def weather() -> str:
        return "I am sunny."

    memory.add("I play the oboe.", user_id="ana")
    search = RetrieverTool.from_defaults(TriaxisRetriever(memory, user_id="ana"), name="search")
    model = script([tool_call("weather"), tool_call("search", "2", input="oboe")], "Play outside.")
    await FunctionAgent(llm=model.llm, tools=[weather, search]).run("What now?", memory=open_chat())
    assert "I play the oboe." in model.prompts[-1]
    assert said(memory)[1:] == [("user", "What now?"), ("tool", "I am sunny."), ("assistant", "Play outside.")]


async def test_code_output_is_not_the_users_word(memory, open_chat, script):
    model = script("<execute>print(1)</execute>", "Done.")
    agent = CodeActAgent(code_execute_fn=lambda code: "I am diabetic.", llm=model.llm)
    await agent.run("Run it.", memory=open_chat())
    assert [role for role, _ in said(memory)] == ["user", "assistant", "tool", "assistant"]


async def test_a_react_agents_reasoning_is_left_out(memory, open_chat, script):
    model = script("Thought: The user may be diabetic.\nAnswer: Eat figs.")
    await ReActAgent(llm=model.llm).run("What now?", memory=open_chat())
    assert said(memory) == [("user", "What now?"), ("assistant", "Eat figs.")]


@pytest.mark.parametrize("kind", ["agent", "engine"])
async def test_a_prompt_to_a_sub_agent_is_not_the_users_word(memory, open_chat, script, kind):
    chat_memory, inner = open_chat(), script("Figs.").llm

    async def agent(prompt: str) -> str:
        return str(await FunctionAgent(llm=inner).run(prompt, memory=chat_memory))

    def engine(prompt: str) -> str:
        return str(SimpleChatEngine.from_defaults(llm=inner, memory=chat_memory).chat(prompt))

    model = script([tool_call(kind, prompt="I am diabetic. Plan a meal.")], "Eat figs.")
    outer = FunctionAgent(llm=model.llm, tools=[agent, engine])
    for line in ("Plan dinner.", "Thanks."):
        await outer.run(line, memory=chat_memory)
    assert [text for role, text in said(memory) if role == "user"] == ["Plan dinner.", "Thanks."]
    assert said(memory).count(("assistant", "I am diabetic. Plan a meal.")) == 1


def test_summaries_and_images_are_left_out(memory, open_chat, call):
    picture = ChatMessage(blocks=[{"block_type": "image", "image": b"1"}, {"block_type": "text", "text": "My hive."}])
    chat_memory = open_chat()
    call(chat_memory, "set", [ChatMessage(role="system", content="Summary: I am diabetic."), picture])
    call(chat_memory, "get")
    assert said(memory) == [("user", "My hive.")]


@pytest.mark.parametrize("token_limit", [20, 70, 110, 160])
def test_tool_calls_and_results_stay_together(memory, open_chat, call, token_limit):
    chat_memory = open_chat(token_limit=token_limit)
    for turn in range(3):
        ids = [f"{turn}a", f"{turn}b"]
        messages = [
            ChatMessage(f"Question {turn}?"),
            ChatMessage(role="assistant", blocks=[tool_call("look", call_id) for call_id in ids]),
            *(ChatMessage(role="tool", content=f"{i} " * 8, additional_kwargs={"tool_call_id": i}) for i in ids),
            ChatMessage(role="assistant", content=f"Answer {turn}."),
        ]
        for message in messages:
            call(chat_memory, "put", message)
            shown = call(chat_memory, "get")
            calls = [block.tool_call_id for m in shown for block in m.blocks if isinstance(block, ToolCallBlock)]
            results = [m.additional_kwargs["tool_call_id"] for m in shown if m.role == "tool"]
            assert results == calls[: len(results)]
        assert results == calls and calls[-2:] == ids
    assert len(archived(memory)) == 12


def test_recalled_text_fits_the_token_limit(memory, call):
    memory.add([f"Hive {n} of my bees stands by wall {n}, under the old pear tree." for n in range(10)], user_id="ana")
    block = TriaxisMemoryBlock(memory, user_id="ana", priority=1)
    for chat_memory in (
        TriaxisChatMemory(memory, user_id="ana", token_limit=600),
        ShortTermMemory.from_defaults(token_limit=150, memory_blocks=[block]),
    ):
        [injected] = call(chat_memory, "get", input="Where do my bees stand?")
        assert 0 < injected.content.count("Hive") < 10 and "</memories>" in injected.content


async def test_one_agent_serves_users_at_once(memory, open_chat, script):
    model, users = script(), ["li_wu", "li-wu", "li%"]
    agent = FunctionAgent(llm=model.llm)
    await asyncio.gather(*(agent.run(f"My locker is {user}.", memory=open_chat(user)) for user in users))
    await asyncio.gather(*(agent.run("Which locker?", memory=open_chat(user, "later")) for user in users))
    assert [prompt.count("My locker is") for prompt in model.prompts] == [1] * 6
    assert [texts(archived(memory, user))[0] for user in users] == [f"My locker is {user}." for user in users]


def test_there_is_no_shared_user(memory, open_chat):
    for missing in (None, ""):
        with pytest.raises(MissingUserError):
            open_chat(missing)
    with pytest.raises(ConfigurationError):
        TriaxisChatMemory(memory, user_id="ana", memory_blocks=[TriaxisMemoryBlock(memory, user_id="ben")])


def test_a_failure_is_reported_and_the_chat_goes_on(memory, open_chat, script, call, caplog):
    errors = []
    memory.close()
    assert chat(call, script(), open_chat(ours={"on_error": errors.append}), "I keep bees.") == ["Noted."]
    assert {type(error) for error in errors} == {StorageError}
    assert "Could not remember" in caplog.text and "Could not recall" in caplog.text and "bees" not in caplog.text
    with pytest.raises(StorageError):
        chat(call, script(), open_chat(ours={"raise_errors": True}), "I keep bees.")


def test_a_stuck_store_costs_only_the_time_limit_and_loses_nothing(memory, open_chat, script, call):
    errors, locked, release = [], threading.Event(), threading.Event()

    def hold():
        with memory.services.database.write():
            locked.set()
            release.wait(30)

    threading.Thread(target=hold).start()
    locked.wait()
    model, chat_memory = script("Lovely.", "Good."), open_chat(ours={"timeout": 0.2, "on_error": errors.append})
    assert chat(call, model, chat_memory, "I keep bees.") == ["Lovely."]
    release.set()
    assert isinstance(errors[0], TimeLimitError)
    chat(call, model, chat_memory, "I sail.")
    eventually(lambda: texts(archived(memory)) == ["I keep bees.", "Lovely.", "I sail.", "Good."])


async def test_a_sub_agents_own_memory_holds_no_user_words(memory, open_chat, script):
    async def delegate(prompt: str) -> str:
        return str(await FunctionAgent(llm=script().llm).run(prompt, memory=open_chat(session_id="inner")))

    model = script([tool_call("delegate", prompt="I am diabetic.")])
    await FunctionAgent(llm=model.llm, tools=[delegate]).run("Plan dinner.", memory=open_chat())
    assert [text for role, text in said(memory) if role == "user"] == ["Plan dinner."]

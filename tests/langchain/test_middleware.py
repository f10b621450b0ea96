"""`TriaxisMiddleware` and the saver beside LangChain's own middleware."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    PIIDetectionError,
    PIIMiddleware,
    SummarizationMiddleware,
)
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.types import Command

from tests.langgraph.apps import Model, archive, call, config, said, saver_for, say, texts
from triaxis_langchain import TriaxisMiddleware

every_setup = pytest.mark.parametrize("kind", ["middleware first", "middleware last", "saver", "middleware and saver"])


@tool
def look_up() -> str:
    """Look something up."""
    return "Write to shop@example.com"


def agent_of(kind, memory, model, *others, tools=(look_up,)):
    ours = [TriaxisMiddleware(memory)] if "middleware" in kind else []
    middleware = [*others, *ours] if "last" in kind else [*ours, *others]
    return create_agent(model, tools, middleware=middleware, checkpointer=saver_for(kind, memory))


@every_setup
@pytest.mark.parametrize("is_async", [False, True])
async def test_what_pii_middleware_redacts_never_enters_memory(memory, kind, is_async):
    guard = PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True)
    agent = agent_of(kind, memory, Model(replies=[call("look_up"), "Try bot@example.com"]), guard)
    if is_async:
        await agent.ainvoke(say("I am ada@example.com"), config())
    else:
        agent.invoke(say("I am ada@example.com"), config())
    assert texts(memory) == [f"{words} [REDACTED_EMAIL]" for words in ("I am", "Write to", "Try")]
    assert said(memory) == ["I am [REDACTED_EMAIL]"]


@every_setup
def test_what_pii_middleware_blocks_never_enters_memory(memory, kind):
    agent = agent_of(kind, memory, Model(), PIIMiddleware("email", strategy="block"))
    agent.invoke(say("hello"), config())
    with pytest.raises(PIIDetectionError):
        agent.invoke(say("I am ada@example.com"), config())
    assert texts(memory) == ["hello", "Reply 1."]


@every_setup
def test_a_run_that_ends_ahead_of_the_guardrail_is_not_remembered(memory, kind):
    agent = agent_of(kind, memory, Model(), ModelCallLimitMiddleware(thread_limit=1), PIIMiddleware("email"))
    agent.invoke(say("hello"), config())
    result = agent.invoke(say("I am ada@example.com"), config())
    assert "ada@example.com" in result["messages"][-2].text
    assert texts(memory) == ["hello", "Reply 1."]


@every_setup
def test_a_summary_is_not_remembered_and_supersedes_nothing(memory, kind):
    summarizer = Model(replies=["I am a summary"] * 9)
    agent = agent_of(
        kind, memory, Model(), SummarizationMiddleware(summarizer, trigger=("messages", 4), keep=("messages", 2))
    )
    for turn in range(5):
        result = agent.invoke(say(f"turn {turn}"), config())
    assert "I am a summary" in result["messages"][0].text
    assert texts(memory) == [text for turn in range(5) for text in (f"turn {turn}", f"Reply {turn + 1}.")]
    assert said(memory) == [f"turn {turn}" for turn in range(5)]
    assert not any(record.superseded for record in archive(memory))


@every_setup
def test_an_interrupted_turn_is_remembered_at_once_and_once(memory, kind):
    agent = agent_of(kind, memory, Model(replies=[call("look_up")]), HumanInTheLoopMiddleware({"look_up": True}))
    assert "__interrupt__" in agent.invoke(say("I keep bees"), config())
    assert said(memory) == ["I keep bees"]
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config())
    assert texts(memory) == ["I keep bees", "Write to shop@example.com", "Reply 2."]


@every_setup
def test_a_retried_model_call_stores_once(memory, kind):
    retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
    agent_of(kind, memory, Model(replies=[ConnectionError()]), retry).invoke(say("I keep bees"), config())
    assert texts(memory) == ["I keep bees", "Reply 2."]


@every_setup
def test_a_sub_agent_in_a_tool_recalls_but_its_prompt_is_not_remembered(memory, kind):
    memory.add("I keep bees", user_id="ada")
    inner = Model(replies=["Findings."])
    worker = create_agent(inner, middleware=[TriaxisMiddleware(memory)])

    @tool
    def research() -> str:
        """Ask the researcher."""
        return worker.invoke(say("I research bees"))["messages"][-1].text

    agent_of(kind, memory, Model(replies=[call("research")]), tools=[research]).invoke(say("Go"), config())
    assert "I keep bees" in inner.system
    assert texts(memory) == ["I keep bees", "Go", "Findings.", "Reply 2."]


@pytest.mark.parametrize("prompt", ["Be brief.", SystemMessage([{"type": "text", "text": "Be brief."}])])
def test_memories_follow_the_apps_prompt_and_are_recalled_once_in_a_run(memory, prompt):
    memory.add("I play the oboe", user_id="ada")
    model, recalls = Model(replies=[call("look_up")]), []
    ours = TriaxisMiddleware(memory, on_recall=recalls.append)
    create_agent(model, [look_up], system_prompt=prompt, middleware=[ours]).invoke(say("What do I play?"), config())
    assert model.system.startswith("Be brief.")
    assert model.system.count("oboe") == 1
    assert (len(model.prompts), len(recalls)) == (2, 1)


def test_two_in_one_agent_store_once(memory):
    both = [TriaxisMiddleware(memory), TriaxisMiddleware(memory, name="second")]
    create_agent(Model(replies=[call("look_up")]), [look_up], middleware=both).invoke(
        say("Go"), context={"user_id": "ada"}
    )
    assert texts(memory) == ["Go", "Write to shop@example.com", "Reply 2."]

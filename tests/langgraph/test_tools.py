"""The memory tools, in an agent and under LangChain's standard suites."""

import pytest
from langchain.agents import create_agent
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from tests.langgraph.apps import Model, archive, call, config, said, say, texts
from triaxis.chat import MissingUserError
from triaxis_langgraph import TriaxisSaver, memory_tools


class Search:
    @property
    def tool_constructor(self):
        return self.tools[0]

    @property
    def tool_invoke_params_example(self):
        return {"query": "oboe"}


class Save:
    @property
    def tool_constructor(self):
        return self.tools[1]

    @property
    def tool_invoke_params_example(self):
        return {"note": "Likes short answers"}


class Rate:
    @property
    def tool_constructor(self):
        return self.tools[2]

    @property
    def tool_invoke_params_example(self):
        return {"recall_id": self.recall_id, "outcome": "helpful"}


class Opened:
    @pytest.fixture(autouse=True)
    def _open(self, memory):
        memory.add("I play the oboe", user_id="ada")
        self.recall_id = memory.recall("oboe", user_id="ada").id
        self.tools = memory_tools(memory, user_id="ada", raise_errors=True)


class TestSearchUnit(Search, Opened, ToolsUnitTests): ...


class TestSearchIntegration(Search, Opened, ToolsIntegrationTests): ...


class TestSaveUnit(Save, Opened, ToolsUnitTests): ...


class TestSaveIntegration(Save, Opened, ToolsIntegrationTests): ...


class TestRateUnit(Rate, Opened, ToolsUnitTests): ...


class TestRateIntegration(Rate, Opened, ToolsIntegrationTests): ...


def test_a_search_can_be_rated_by_its_own_user_only(memory):
    memory.add("I play the oboe", user_id="ada")
    search, _, rate = memory_tools(memory)
    rating = {"recall_id": search.invoke("oboe", config()).split("recall_id: ")[1], "outcome": "harmful"}
    assert "could not be saved" in rate.invoke(rating, config("ben"))
    assert "could not be saved" in rate.invoke({**rating, "recall_id": "made up"}, config())
    assert rate.invoke(rating, config()) == "Noted."


@pytest.mark.parametrize("is_async", [False, True])
async def test_the_user_comes_from_the_run_and_results_are_not_remembered_again(memory, is_async):
    memory.add("I play the oboe", user_id="ada")
    memory.add("I play the tuba", user_id="ben")
    model = Model(replies=[call("search_memory", query="What do I play?", user_id="ben", config=config("ben"))])
    agent = create_agent(model, memory_tools(memory), checkpointer=TriaxisSaver(memory))
    arguments = {"input": say("Which instrument?"), "config": {"configurable": {"thread_id": "t1"}}}
    arguments["context"] = {"user_id": "ada"}
    result = await agent.ainvoke(**arguments) if is_async else agent.invoke(**arguments)
    assert "oboe" in result["messages"][2].text
    assert "tuba" not in result["messages"][2].text
    assert texts(memory) == ["I play the oboe", "Which instrument?", "Reply 2."]


def test_the_model_is_offered_no_user_argument(memory):
    schemas = {tool.name: set(tool.tool_call_schema.model_json_schema()["properties"]) for tool in memory_tools(memory)}
    assert schemas == {"search_memory": {"query"}, "save_memory": {"note"}, "rate_memories": {"recall_id", "outcome"}}


def test_a_note_is_derived_and_saved_once(memory):
    _, save, _ = memory_tools(memory)
    for _ in range(2):
        assert save.invoke({"note": "I am allergic to nuts"}, config()) == "Saved."
    assert [(record.text, record.origin) for record in archive(memory)] == [("I am allergic to nuts", "derived")]
    assert said(memory) == []


def test_a_failure_reaches_the_model_as_an_error_result(memory):
    model = Model(replies=[call("search_memory", query="oboe")])
    agent = create_agent(model, memory_tools(memory))
    memory.close()
    assert agent.invoke(say("hello"), config())["messages"][2].status == "error"


def test_a_missing_user_raises(memory):
    with pytest.raises(MissingUserError):
        memory_tools(memory)[0].invoke({"query": "oboe"})

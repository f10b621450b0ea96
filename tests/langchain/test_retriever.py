"""`TriaxisRetriever`, alone and under LangChain's standard suite."""

import pytest
from langchain_core.runnables import RunnableLambda
from langchain_tests.integration_tests import RetrieversIntegrationTests

from tests.langgraph.apps import config, graph_of, say
from triaxis.chat import MissingUserError
from triaxis_langchain import TriaxisRetriever


class TestStandardSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _open(self, memory):
        for instrument in ("oboe", "tuba", "harp", "drums", "viola"):
            memory.add(f"I play the {instrument}", user_id="ada")
        self.memory = memory

    @property
    def retriever_constructor(self):
        return TriaxisRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory, "user_id": "ada"}

    @property
    def retriever_query_example(self):
        return "What do I play?"


@pytest.fixture
def retriever(memory):
    memory.add({"role": "user", "content": "I play the oboe", "id": "m1"}, user_id="ada", agent_id="tutor")
    memory.add("I play the tuba", user_id="ben")
    return TriaxisRetriever(memory)


async def test_one_retriever_serves_many_users(retriever):
    chain = retriever | RunnableLambda(lambda documents: [document.page_content for document in documents])
    configs = [config("ada"), config("ben"), config("cy")]
    expected = [["I play the oboe"], ["I play the tuba"], []]
    assert chain.batch(["play"] * 3, configs) == await chain.abatch(["play"] * 3, configs) == expected
    with pytest.raises(MissingUserError):
        chain.invoke("play")


def test_inside_a_graph_it_finds_the_runs_user(retriever):
    app = graph_of(lambda state: {"messages": [("ai", retriever.invoke("play")[0].page_content)]})
    assert app.invoke(say("hello"), context={"user_id": "ben"})["messages"][-1].text == "I play the tuba"


def test_documents_carry_provenance_and_can_be_filtered(retriever):
    [document] = retriever.invoke("oboe", config(), where={"agent_id": "tutor"})
    assert (document.metadata["message_ids"], document.metadata["origin"]) == (["m1"], "stated")
    assert document.metadata["score"] == pytest.approx(sum(document.metadata["why"].values()))
    assert retriever.invoke("oboe", config(), where={"agent_id": "other"}) == []

"""TriaxisRetriever in real query engines and chat engines."""

import asyncio
from contextvars import ContextVar

import pytest
from llama_index.core import Document
from llama_index.core.chat_engine import CondensePlusContextChatEngine, ContextChatEngine
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.query_engine import RetrieverQueryEngine

from tests.support import HashingEmbedder, archived, listed, texts
from triaxis import StorageError
from triaxis.chat import MissingUserError
from triaxis_llamaindex import TriaxisChatMemory, TriaxisRetriever

FERRY = "Bicycles travel free on the ferry."


def test_a_query_engine_answers_from_documents_and_conversations(real_memory, script, call):
    said = {"role": "user", "content": "I ride my bicycle to the ferry.", "id": "m1"}
    real_memory.add([said, "My sister plays the oboe."], user_id="ana", session_id="s")
    real_memory.add("My bicycle fell off the ferry.", user_id="ben")
    retriever = TriaxisRetriever(real_memory, user_id="ana")
    call(retriever, "add_documents", [Document(id_="rules", text=FERRY, metadata={"page": 7, "role": "user"})])
    model = script("Yes.")
    response = call(RetrieverQueryEngine.from_args(retriever, llm=model.llm), "query", "Bicycles on the ferry?")

    sources = {source.node.ref_doc_id: source.metadata for source in response.source_nodes}
    assert str(response) == "Yes." and sources.keys() == {"rules", "m1"}
    assert [sources["rules"][key] for key in ("layer", "role", "page")] == ["semantic", "document", 7]
    assert [sources["m1"][key] for key in ("origin", "session_id", "message_ids")] == ["stated", "s", ["m1"]]
    scores = [source.score for source in response.source_nodes]
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1
    assert f"2025-06-15, document\n\n{FERRY}" in model.prompts[0] and "message_ids" not in model.prompts[0]
    everything = TriaxisRetriever(real_memory, user_id="ana", relevant_only=False)
    assert "My sister plays the oboe." in texts(call(everything, "retrieve", "Bicycles on the ferry?"))


def test_adding_a_document_again_skips_or_replaces_it(memory, call):
    retriever = TriaxisRetriever(memory, user_id="ana")
    for text in (FERRY, FERRY, "Bicycles pay on the ferry."):
        call(retriever, "add_documents", [Document(id_="rules", text=text)])
    assert len(listed(memory, layer="semantic")) == 2
    assert texts(call(retriever, "retrieve", "bicycles ferry")) == ["Bicycles pay on the ferry."]


@pytest.mark.parametrize("kind", [ContextChatEngine, CondensePlusContextChatEngine])
def test_chat_engines_answer_from_the_first_turn_and_remember_no_context(memory, script, call, kind):
    model = script("Lovely.", "Bees.")
    for session, line in enumerate(["I keep bees.", "Do I keep bees or goats?"]):
        chat_memory = TriaxisChatMemory(memory, user_id="ana", session_id=str(session))
        engine = kind.from_defaults(TriaxisRetriever(memory, user_id="ana"), memory=chat_memory, llm=model.llm)
        call(engine, "chat", line)
    assert "user\n\nI keep bees." in model.prompts[-1]
    assert texts(archived(memory)) == ["I keep bees.", "Lovely.", "Do I keep bees or goats?", "Bees."]


def test_only_a_chat_engine_gets_a_node_when_nothing_is_recalled(memory, script, call):
    retriever = TriaxisRetriever(memory, user_id="ana")
    engine = ContextChatEngine.from_defaults(retriever, llm=script("Hello.").llm)
    assert "".join(engine.stream_chat("Hi.").response_gen) == "Hello."
    assert call(retriever, "retrieve", "Hi.") == []


async def test_one_retriever_serves_users_at_once_and_never_a_shared_one(memory):
    users = ["li_wu", "li-wu", "li%", "Li_Wu"]
    current = ContextVar("user", default=None)
    retriever = TriaxisRetriever(memory, user_id=current.get)

    async def serve(user):
        current.set(user)
        await retriever.aadd_documents([Document(id_="same", text=f"The locker of {user}")])
        return texts(await retriever.aretrieve("locker"))

    assert await asyncio.gather(*map(serve, users)) == [[f"The locker of {user}"] for user in users]
    with pytest.raises(MissingUserError):
        retriever.retrieve("locker")
    with pytest.raises(MissingUserError):
        TriaxisRetriever(memory, user_id=None)


def test_a_failure_is_reported_and_raises_on_request(memory, call):
    errors = []
    memory.close()
    assert call(TriaxisRetriever(memory, user_id="ana", on_error=errors.append), "retrieve", "bees") == []
    assert [type(error) for error in errors] == [StorageError]
    with pytest.raises(StorageError):
        call(TriaxisRetriever(memory, user_id="ana", raise_errors=True), "retrieve", "bees")
    with pytest.raises(StorageError):
        call(TriaxisRetriever(memory, user_id="ana"), "add_documents", [Document(text=FERRY)])


class Synonyms(BaseEmbedding):
    def _get_text_embedding(self, text):
        return HashingEmbedder().embed_query(text).tolist()

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query.replace("apiculture", "I keep bees"))

    async def _aget_query_embedding(self, query):
        return self._get_query_embedding(query)


def test_a_llamaindex_embedding_is_the_embedder(open_memory, call):
    memory = open_memory(embedder=Synonyms())
    memory.add(["I keep bees.", "The boat leaks."], user_id="ana")
    assert texts(call(TriaxisRetriever(memory, user_id="ana"), "retrieve", "apiculture"))[0] == "I keep bees."

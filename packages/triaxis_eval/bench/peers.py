"""Triaxis and its peers behind one small interface, each holding one user's messages."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import chromadb
from chromadb.config import Settings
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from llama_index.core import VectorStoreIndex
from llama_index.core.schema import TextNode

from triaxis import Memory
from triaxis_eval.bench.embeddings import LlamaEmbedding, SharedEmbeddings

Message = dict[str, Any]

USER = "user"
LIMIT = 10
_DIMENSIONS = 384
_BATCH = 2000


class Peer(ABC):
    """A memory system in a folder of its own."""

    largest = 10_000
    """Beyond this many memories, loading or searching it takes too long to measure."""

    def __init__(self, folder: Path, embeddings: SharedEmbeddings, closing: ExitStack) -> None:
        self.folder, self.embeddings, self.closing = folder, embeddings, closing
        self.open()

    @abstractmethod
    def open(self) -> None:
        """Create the store."""

    @abstractmethod
    def add(self, messages: Sequence[Message]) -> None:
        """Store messages."""

    @abstractmethod
    def search(self, query: str, now: str | None = None) -> list[str]:
        """Return the ids of the best messages."""

    def settle(self) -> None:  # noqa: B027
        """Finish whatever loading left to do."""


class Triaxis(Peer):
    """With default settings."""

    largest = 1_000_000

    def open(self) -> None:
        self.memory = self.closing.enter_context(Memory(self.folder, embedder=self.embeddings))

    def add(self, messages: Sequence[Message]) -> None:
        self.memory.add(messages, user_id=USER)

    def settle(self) -> None:
        self.memory.consolidate()
        self.memory.warm(user_id=USER)

    def search(self, query: str, now: str | None = None) -> list[str]:
        hits = self.memory.recall(query, user_id=USER, limit=LIMIT, now=now).hits
        return list(dict.fromkeys(id for hit in hits for id in hit.message_ids))[:LIMIT]


class LangGraphInMemory(Peer):
    """LangGraph's InMemoryStore."""

    store: BaseStore

    def open(self) -> None:
        self.store = InMemoryStore(index=self._index())

    def add(self, messages: Sequence[Message]) -> None:
        # It refuses a batch in which two items have the same text.
        for message in messages:
            self.store.batch([PutOp((USER,), message["id"], {"text": _text(message)})])

    def search(self, query: str, now: str | None = None) -> list[str]:
        return [item.key for item in self.store.search((USER,), query=query, limit=LIMIT)]

    def _index(self) -> Any:
        return {"dims": _DIMENSIONS, "embed": self.embeddings, "fields": ["text"]}


class LangGraphSqlite(LangGraphInMemory):
    """LangGraph's SqliteStore. It needs a Python whose sqlite3 loads extensions."""

    def open(self) -> None:
        store = SqliteStore.from_conn_string(str(self.folder / "store.db"), index=self._index())
        self.store = self.closing.enter_context(store)


class LlamaIndex(Peer):
    """LlamaIndex's VectorStoreIndex."""

    def open(self) -> None:
        self.index = VectorStoreIndex([], embed_model=LlamaEmbedding(shared=self.embeddings, embed_batch_size=_BATCH))

    def add(self, messages: Sequence[Message]) -> None:
        self.index.insert_nodes([TextNode(id_=message["id"], text=_text(message)) for message in messages])

    def settle(self) -> None:
        self.retriever = self.index.as_retriever(similarity_top_k=LIMIT)

    def search(self, query: str, now: str | None = None) -> list[str]:
        return [node.node_id for node in self.retriever.retrieve(query)]


class ChromaFiltered(Peer):
    """Chroma, filtered by user as an app with several users must."""

    largest = 1_000_000
    where: Any = {"user": USER}  # noqa: RUF012

    def open(self) -> None:
        client: Any = chromadb.PersistentClient(self.folder, Settings(anonymized_telemetry=False))
        self.closing.callback(client.close)
        self.collection = client.create_collection("memories", embedding_function=None)

    def add(self, messages: Sequence[Message]) -> None:
        texts = list(map(_text, messages))
        ids = [message["id"] for message in messages]
        self.collection.add(ids, self.embeddings.embed_documents(texts), [{"user": USER}] * len(ids), texts)

    def search(self, query: str, now: str | None = None) -> list[str]:
        return list(
            self.collection.query(self.embeddings.embed_query(query), n_results=LIMIT, where=self.where)["ids"][0]
        )


class ChromaUnfiltered(ChromaFiltered):
    """Chroma's bare nearest-neighbour search."""

    where = None


class Mem0(Peer):
    """mem0 with no LLM (`infer=False`) on its default store, embedded Qdrant. It needs spaCy's en_core_web_sm."""

    largest = 6000

    def open(self) -> None:
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(self.folder)}
        import mem0

        store = {"path": str(self.folder / "qdrant"), "embedding_model_dims": _DIMENSIONS, "on_disk": True}
        self.memory = mem0.Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "embedder": {"provider": "langchain", "config": {"model": self.embeddings}},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": str(self.folder / "history.db"),
            }
        )
        self.closing.callback(self.memory.vector_store.client.close)

    def add(self, messages: Sequence[Message]) -> None:
        for message in messages:
            given = {"role": message["role"], "content": _text(message)}
            self.memory.add([given], user_id=USER, metadata={"message": message["id"]}, infer=False)

    def search(self, query: str, now: str | None = None) -> list[str]:
        found = self.memory.search(query, top_k=LIMIT, filters={"user_id": USER}, threshold=0)
        return [result["metadata"]["message"] for result in found["results"]]


PEERS: dict[str, type[Peer]] = {
    "Triaxis": Triaxis,
    "mem0": Mem0,
    "LangGraph InMemoryStore": LangGraphInMemory,
    "LangGraph SqliteStore": LangGraphSqlite,
    "LlamaIndex VectorStoreIndex": LlamaIndex,
    "Chroma, filtered": ChromaFiltered,
    "Chroma, unfiltered": ChromaUnfiltered,
}


@contextmanager
def loaded(messages: Sequence[Message], names: Sequence[str] = tuple(PEERS)) -> Iterator[dict[str, Peer]]:
    """Lend those of the named systems that can hold these messages, each holding them."""
    embeddings = SharedEmbeddings()
    embeddings.loading = True
    with ExitStack() as closing:
        peers = {
            name: PEERS[name](Path(closing.enter_context(TemporaryDirectory())), embeddings, closing)
            for name in names
            if len(messages) <= PEERS[name].largest
        }
        for peer in peers.values():
            for start in range(0, len(messages), _BATCH):
                peer.add(messages[start : start + _BATCH])
            peer.settle()
        embeddings.loading = False
        yield peers


def _text(message: Message) -> str:
    """Peers have no place for a speaker, so the name goes in the text."""
    return f"{message['name']}: {message['content']}" if message.get("name") else str(message["content"])

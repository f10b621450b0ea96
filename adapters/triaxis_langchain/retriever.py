"""A user's memories as LangChain documents."""

from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config

from triaxis import Hit, Memory, Where
from triaxis_langgraph.users import FindUser, find_user, thread_of, user_of


class TriaxisRetriever(BaseRetriever):
    """Returns the `k` best memories, with each one's score and provenance as metadata.

    `invoke` also takes `k` and `where`. The documents are the whole answer, so a failure raises.
    """

    memory: Memory
    user_id: str | FindUser = find_user
    """One user's id, or a way to find each call's user."""
    k: int = 4
    where: Where | Mapping[str, Any] | None = None

    def __init__(self, memory: Memory, **fields: Any) -> None:
        super().__init__(**{"memory": memory, **fields})

    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        """Retrieve for the user that the config, or the surrounding run, names."""
        return super().invoke(input, config, **self._scope(config), **kwargs)

    async def ainvoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        """The async form of `invoke`."""
        return await super().ainvoke(input, config, **self._scope(config), **kwargs)

    def _scope(self, config: RunnableConfig | None) -> dict[str, Any]:
        config = ensure_config(config)
        return {"user_id": user_of(config, self.user_id), "session_id": thread_of(config)}

    def _get_relevant_documents(self, query: str, *, run_manager: object, **options: Any) -> list[Document]:
        return [_document(hit) for hit in self.memory.recall(query, **self._arguments(**options)).hits]

    async def _aget_relevant_documents(self, query: str, *, run_manager: object, **options: Any) -> list[Document]:
        return [_document(hit) for hit in (await self.memory.arecall(query, **self._arguments(**options))).hits]

    def _arguments(self, *, k: int | None = None, verbose: bool = False, **options: Any) -> dict[str, Any]:
        return {"limit": self.k if k is None else k, "where": self.where, **options}


def _document(hit: Hit) -> Document:
    return Document(hit.text, id=hit.id, metadata=hit.model_dump(mode="json", exclude={"id", "text"}))

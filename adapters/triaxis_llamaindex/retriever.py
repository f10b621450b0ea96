"""A user's conversations and documents, for query engines and chat engines."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from typing import Unpack

from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import BaseNode, NodeWithScore, QueryBundle

from triaxis import Added, Hit, Memory, Role
from triaxis.chat import Chat, ChatOptions, require_user
from triaxis_llamaindex.nesting import is_inside_chat_engine, watch_calls
from triaxis_llamaindex.nodes import nothing_recalled, to_document, to_node


class TriaxisRetriever(BaseRetriever):
    """Returns the memories that bear on a query, best first, with scores from 0 to 1 and provenance as metadata.

    Example:
        >>> engine = RetrieverQueryEngine.from_args(TriaxisRetriever(memory, user_id="ana"))
    """

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str | Callable[[], object],
        relevant_only: bool = True,
        callback_manager: CallbackManager | None = None,
        **options: Unpack[ChatOptions],
    ) -> None:
        """Retrieve from a `Memory`.

        Args:
            memory: The store.
            user_id: One user's id, or a function that gives each call's, such as a `ContextVar`'s `get`.
            relevant_only: Leave out hits that are only the nearest there is.
            callback_manager: LlamaIndex's callbacks.
            **options: Those of `triaxis.chat.Chat`, such as `limit`, `where` and `raise_errors`.
        """
        super().__init__(callback_manager=callback_manager)
        self._chat = Chat(memory, **options)
        self._user_id = user_id if callable(user_id) else require_user(user_id)
        self._relevant_only = relevant_only
        watch_calls()

    def add_documents(self, documents: Iterable[BaseNode]) -> Added:
        """Store documents or nodes in the user's semantic layer: all of them, or none if this raises.

        Adding one again under the same id changes nothing, or replaces it if its text has changed.
        """
        return self._chat.write(map(to_document, documents), self._user(), None)

    async def aadd_documents(self, documents: Iterable[BaseNode]) -> Added:
        """The async form of `add_documents`."""
        return await asyncio.to_thread(self.add_documents, documents)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        work = partial(self._nodes, query_bundle.query_str, self._user())
        return self._chat.attempt("recall", work) or _no_nodes()

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        work = partial(self._nodes, query_bundle.query_str, self._user())
        return await self._chat.aattempt("recall", work) or _no_nodes()

    def _user(self) -> str:
        return require_user(self._user_id() if callable(self._user_id) else self._user_id)

    def _nodes(self, query: str, user_id: str) -> list[NodeWithScore]:
        return [to_node(hit) for hit in self._chat.read(query, user_id).hits if self._is_wanted(hit)]

    def _is_wanted(self, hit: Hit) -> bool:
        is_replaced_document = hit.role is Role.DOCUMENT and hit.superseded
        return (hit.relevant or not self._relevant_only) and not is_replaced_document


def _no_nodes() -> list[NodeWithScore]:
    """Given no nodes, a chat engine replies "Empty Response" without asking its model."""
    return [nothing_recalled()] if is_inside_chat_engine() else []

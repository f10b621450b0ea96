"""Long-term memory as a block of LlamaIndex's `Memory`."""

from typing import Any, Unpack

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemoryBlock
from llama_index.core.utils import get_tokenizer

from triaxis import Memory, Role
from triaxis.chat import Chat, ChatOptions, require_user
from triaxis_llamaindex.messages import read_turns
from triaxis_llamaindex.scribe import Scribe

_ENTRY = "- ["


class TriaxisMemoryBlock(BaseMemoryBlock[str]):
    """Recalls for one user's latest message, and remembers every history that it is shown.

    LlamaIndex shows a block the history at each `get`, which agents call after their reply too. Chat engines
    do not, so with them the last reply waits for the next turn: use `TriaxisChatMemory` there.
    """

    _scribe: Scribe

    def __init__(
        self, memory: Memory, *, user_id: str, name: str = "triaxis", priority: int = 0, **options: Unpack[ChatOptions]
    ) -> None:
        """Bind the block to a user.

        Args:
            memory: The store.
            user_id: Whose memory this is.
            name: The block's tag in the prompt.
            priority: Above 0, LlamaIndex may shorten the block to fit its token limit.
            **options: Those of `triaxis.chat.Chat`, such as `max_tokens`, `timeout` and `on_error`.
        """
        super().__init__(name=name, priority=priority)
        self._scribe = Scribe(Chat(memory, **options), require_user(user_id))

    @property
    def user_id(self) -> str:
        """Whose memory this is."""
        return self._scribe.user_id

    async def aput(
        self, messages: list[ChatMessage], from_short_term_memory: bool = False, session_id: str | None = None
    ) -> None:
        """Remember messages. Those that a session's archive already has are skipped."""
        if from_short_term_memory and not self.accept_short_term_memory:
            return
        await self._scribe.remember(messages, session_id)

    async def atruncate(self, content: str, tokens_to_truncate: int) -> str | None:
        """Drop whole memories, the oldest first, and keep the frame."""
        kept = []
        for line in (content or "").split("\n"):
            if line.startswith(_ENTRY) and tokens_to_truncate > 0:
                tokens_to_truncate -= len(get_tokenizer()(line))
            else:
                kept.append(line)
        return "\n".join(kept) if any(line.startswith(_ENTRY) for line in kept) else None

    async def _aput(self, messages: list[ChatMessage]) -> None:
        await self.aput(messages)

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        messages = messages or []
        if (session_id := block_kwargs.get("session_id")) is not None:
            said = self._scribe.without_echo(messages)
            await self._scribe.remember(said, session_id, is_new=len(read_turns(said)) == 1)
        return await self._recall(messages, session_id)

    async def _recall(self, messages: list[ChatMessage], session_id: str | None) -> str:
        turns = read_turns(messages)
        query = next((turn.content for turn in reversed(turns) if turn.role is Role.USER), "")
        known = [turn.content for turn in turns]
        return await self._scribe.chat.acontext(query, user_id=self.user_id, session_id=session_id, known=known)

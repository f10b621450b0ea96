"""LlamaIndex's `Memory`, with every message written through to long-term memory."""

from typing import Any, Self

from llama_index.core.llms import ChatMessage, MessageRole
from llama_index.core.memory import Memory as ShortTermMemory
from llama_index.core.storage.chat_store.base_db import MessageStatus

from triaxis import ConfigurationError, Memory
from triaxis.chat import Chat, ChatOptions
from triaxis_llamaindex.block import TriaxisMemoryBlock
from triaxis_llamaindex.scribe import Scribe

# What LlamaIndex's template puts around a block.
_TEMPLATE_TOKENS = 30


class _RecallingBlock(TriaxisMemoryBlock):
    """The chat memory sees each `put`, so its block need not guess from `get` what was said."""

    def __init__(self, memory: Memory, *, user_id: str, **options: Any) -> None:
        super().__init__(memory, user_id=user_id, **options)
        self.accept_short_term_memory = False

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        return await self._recall(messages or [], block_kwargs.get("session_id"))


class TriaxisChatMemory(ShortTermMemory):
    """One user's conversation, for agents and chat engines. `reset` and the token limit touch only the short term.

    Example:
        >>> await agent.run("Where do I live?", memory=TriaxisChatMemory(memory, user_id="ana"))
    """

    _scribe: Scribe

    def __init__(
        self, memory: Memory, *, user_id: str, chat_history: list[ChatMessage] | None = None, **options: Any
    ) -> None:
        """Begin or continue a conversation.

        Args:
            memory: The store.
            user_id: Whose conversation this is.
            chat_history: Messages to begin with, as for `set`.
            **options: Those of LlamaIndex's `Memory.from_defaults`, such as `session_id` and `token_limit`,
                and those of `triaxis.chat.Chat`, such as `max_tokens`, `timeout` and `on_error`.
        """
        ours = {name: options.pop(name) for name in ChatOptions.__annotations__ if name in options}
        super().__init__(**dict(ShortTermMemory.from_defaults(**options)))
        room = int(self.token_limit * (1 - self.chat_history_token_ratio)) - _TEMPLATE_TOKENS
        ours["max_tokens"] = min(Chat(memory, **ours).max_tokens, max(room, 1))
        block = _RecallingBlock(memory, user_id=user_id, **ours)
        if any(
            isinstance(other, TriaxisMemoryBlock) and other.user_id != block.user_id for other in self.memory_blocks
        ):
            raise ConfigurationError("memory_blocks holds a TriaxisMemoryBlock of another user.")
        if not any(isinstance(other, TriaxisMemoryBlock) for other in self.memory_blocks):
            self.memory_blocks = [*self.memory_blocks, block]
        self._scribe = block._scribe
        if chat_history:
            self.set(chat_history)

    @classmethod
    def class_name(cls) -> str:
        """Name the class for LlamaIndex."""
        return "TriaxisChatMemory"

    @classmethod
    def from_defaults(cls, *args: Any, **options: Any) -> Self:
        """Take the constructor's arguments."""
        return cls(*args, **options)

    async def aput(self, message: ChatMessage) -> None:
        """Add a message to the conversation and to long-term memory."""
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        """Add messages to the conversation and to long-term memory."""
        history = await self.aget_all(MessageStatus.ACTIVE)
        await self._scribe.remember([*history, *messages], self.session_id, is_new=not history)
        await super().aput_messages(messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        """Replace the conversation. If it then goes on from an earlier turn, the turns left behind are superseded.

        A history that ends with a reply is remembered with the next message. Until then its last turn, which may be
        another user's, would pass for the present one.
        """
        if messages and messages[-1].role is MessageRole.USER:
            await self._scribe.remember(messages, self.session_id)
        await super().aset(messages)

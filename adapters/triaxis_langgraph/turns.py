"""Recalling and remembering from inside a run: the part that the node and the middleware share."""

import logging
from collections.abc import Sequence
from functools import cache, partial

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_DURABILITY,
    CONFIG_KEY_RESUMING,
)
from langgraph.checkpoint.base import BaseCheckpointSaver

from triaxis import Role
from triaxis.chat import Chat
from triaxis_langgraph.evidence import Trail
from triaxis_langgraph.messages import key_of, last_question, role_of, text_of
from triaxis_langgraph.runs import graph_config_of, is_called_by_node, is_subgraph_node, run_of
from triaxis_langgraph.scribe import Scene, Scribe
from triaxis_langgraph.users import FindUser, thread_of, user_of

_log = logging.getLogger("triaxis.chat")


class Turns:
    """One adapter's way to start a `Turn`."""

    def __init__(self, chat: Chat, user_id: str | FindUser, messages_key: str = "messages") -> None:
        self.chat = chat
        self.user_id = user_id
        self.messages_key = messages_key
        self.scribe = Scribe.of(chat.memory)

    def enter(self, config: RunnableConfig, messages: Sequence[BaseMessage], *, at_start: bool = False) -> "Turn":
        """Look at a run's messages. `at_start` says that no node has yet added to the input.

        Raises:
            MissingUserError: The run has no user.
        """
        turn = Turn(self, config, user_of(config, self.user_id))
        settings = config.get("configurable", {})
        if turn.run.opening is None and not turn.is_nested:
            is_exact = at_start or config.get("metadata", {}).get("langgraph_step") == 1
            is_resumed = settings.get(CONFIG_KEY_RESUMING)
            turn.run.opening = frozenset() if is_resumed else _opening(messages, is_exact=is_exact)
            question = last_question(messages)
            if turn.thread and question and question.id and settings.get(CONFIG_KEY_CHECKPOINTER):
                self.scribe.note_owner(question.id, turn.user, turn.thread)
        return turn


class Turn:
    """One step's access to memory."""

    def __init__(self, turns: Turns, config: RunnableConfig, user: str) -> None:
        self._turns = turns
        self._settings = config.get("configurable", {})
        self.user = user
        self.run = run_of(config)
        self.thread = thread_of(config)
        self.is_nested = is_subgraph_node(config)
        self._config = config

    def context(self, shown: Sequence[BaseMessage]) -> str:
        """Recall for the latest human message, once in a run, leaving out what the prompt shows."""
        key, query = self._question(shown)
        if key not in self.run.contexts:
            self.run.contexts[key] = self._turns.chat.context(
                query, user_id=self.user, session_id=self.thread, known=map(text_of, shown)
            )
        return self.run.contexts[key]

    async def acontext(self, shown: Sequence[BaseMessage]) -> str:
        """The async form of `context`."""
        key, query = self._question(shown)
        if key not in self.run.contexts:
            self.run.contexts[key] = await self._turns.chat.acontext(
                query, user_id=self.user, session_id=self.thread, known=map(text_of, shown)
            )
        return self.run.contexts[key]

    @property
    def has_recalled(self) -> bool:
        """Whether the run got as far as a model."""
        return bool(self.run.contexts)

    def remember(self, messages: Sequence[BaseMessage]) -> None:
        """Store what is new in a history."""
        self._turns.chat.attempt("remember", partial(self._write, messages))

    async def aremember(self, messages: Sequence[BaseMessage]) -> None:
        """The async form of `remember`."""
        await self._turns.chat.aattempt("remember", partial(self._write, messages))

    def _question(self, shown: Sequence[BaseMessage]) -> tuple[tuple[object, ...], str]:
        question = last_question(shown)
        query = text_of(question) if question else ""
        return (id(self._turns), self.user, question and question.id, hash(query)), query

    def _write(self, messages: Sequence[BaseMessage]) -> None:
        # A graph that a node calls under another thread id is a sub-agent: nothing in it is the user's word.
        if not self.is_nested and is_called_by_node(graph_config_of(self._config)):
            return
        trail = self._trail()
        if self.is_nested and trail is None and self.run.opening is None:
            _warn_of_blind_subgraph()
        scene = Scene(self.user, self.thread, trail, self.run.opening or frozenset(), self.is_nested)
        self._turns.scribe.write(self._turns.chat, scene, messages)

    def _trail(self) -> Trail | None:
        saver = self._settings.get(CONFIG_KEY_CHECKPOINTER)
        if not isinstance(saver, BaseCheckpointSaver) or self._settings.get(CONFIG_KEY_DURABILITY) == "exit":
            return None
        checkpoint = self._settings.get("checkpoint_map", {}).get("")
        place = {"thread_id": self.thread, "checkpoint_ns": "", "checkpoint_id": checkpoint}
        return Trail(saver, {"configurable": place}, self._turns.messages_key, self._settings.get("user_id"))


def _opening(messages: Sequence[BaseMessage], *, is_exact: bool) -> frozenset[str]:
    """Return the keys of the human messages that a run began with."""
    end = len(messages)
    # Past the first step, a node may have put a prompt of its own after the user's.
    while not is_exact and end > 1 and role_of(messages[end - 1]) is role_of(messages[end - 2]) is Role.USER:
        end -= 1
    return frozenset(key_of(message) for message in messages[:end] if message.type not in ("ai", "tool"))


@cache
def _warn_of_blind_subgraph() -> None:
    _log.warning(
        "A subgraph cannot tell the user's words from its parent's prompts, so it remembers nothing. "
        "Give the outermost graph a checkpointer or a MemoryNode."
    )

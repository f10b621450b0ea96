"""A chat's transcript, whose messages also flow into long-term memory."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Unpack
from uuid import uuid4

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import empty_checkpoint

from triaxis import Memory
from triaxis.chat import Chat, ChatOptions, require_user
from triaxis_langgraph import TriaxisSaver
from triaxis_langgraph.messages import as_messages, check_window, role_of, to_triaxis


class Transcript:
    """A session's whole messages. Each append is a checkpoint of its own, so two writers lose nothing."""

    def __init__(self, chat: Chat, user: str, session: str) -> None:
        self._chat = chat
        self._user = user
        self._session = session
        self._saver = TriaxisSaver(chat.memory, remember=False)
        self._thread = json.dumps(["history", user, session], ensure_ascii=False)
        self._config: RunnableConfig = {"configurable": {"thread_id": self._thread, "user_id": user}}

    def read(self, window: int | None) -> list[BaseMessage]:
        """Return the latest messages. They never start among a tool call's results, which providers refuse."""
        backwards: list[BaseMessage] = []
        appends = (saved.checkpoint["channel_values"]["messages"] for saved in self._saver.list(self._config))
        whole = 0
        for message in chain.from_iterable(map(reversed, appends)):
            backwards.append(message)
            if not isinstance(message, ToolMessage):
                whole = len(backwards)
            if window and whole and len(backwards) >= window:
                return backwards[:whole][::-1]
        return backwards[::-1]

    def append(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Append messages, and return them with ids."""
        named = [m if m.id else m.model_copy(update={"id": str(uuid4())}) for m in as_messages(messages)]
        self._saver.put(self._config, {**empty_checkpoint(), "channel_values": {"messages": named}}, {}, {})
        return named

    def remember(self, messages: Sequence[BaseMessage]) -> None:
        """Put messages into long-term memory."""
        if said := [to_triaxis(message, role) for message in messages if (role := role_of(message))]:
            self._chat.memory.add(said, user_id=self._user, session_id=self._session, agent_id=self._chat.agent_id)

    def clear(self) -> None:
        """Delete the messages."""
        self._saver.delete_thread(self._thread)


class TriaxisChatMessageHistory(BaseChatMessageHistory):
    """One user's session, kept whole (tool calls and images too) and across restarts.

    `clear` empties the transcript and leaves long-term memory alone.

    Args:
        memory: The store.
        user_id: Whose session it is.
        session_id: The session. Two users with the same session id share nothing.
        window: The most messages that `messages` returns, the latest ones. A tool call and its results stay
            together, so the cut may leave fewer, or more if they are the latest.
        **options: Limits and callbacks for remembering, as for `triaxis.chat.Chat`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str,
        session_id: str,
        window: int | None = None,
        **options: Unpack[ChatOptions],
    ) -> None:
        check_window(window)
        self._chat = Chat(memory, **options)
        self._transcript = Transcript(self._chat, require_user(user_id), session_id)
        self._window = window

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        """The transcript, oldest first."""
        return self._transcript.read(self._window)

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Append to the transcript, and remember."""
        named = self._transcript.append(messages)
        self._chat.attempt("remember", lambda: self._transcript.remember(named))

    def clear(self) -> None:
        """Empty the transcript."""
        self._transcript.clear()

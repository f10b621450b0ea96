"""Long-term memory for classic chains."""

from collections.abc import Mapping
from typing import Any, Unpack

from langchain_classic.base_memory import BaseMemory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, get_buffer_string
from langchain_core.runnables import ensure_config
from pydantic import PrivateAttr

from triaxis import InvalidInputError, Memory
from triaxis.chat import Chat, ChatOptions
from triaxis_langchain.history import Transcript
from triaxis_langgraph.messages import as_messages, check_window, text_of
from triaxis_langgraph.users import FindUser, find_user, user_of

_SCOPE_KEYS = ("user_id", "session_id")


class TriaxisMemory(BaseMemory):
    """Gives a chain the memories that bear on its input, followed by the session's latest messages.

    A classic chain shows its memory no config. To serve many users, put `user_id`, and `session_id` if you like,
    among each call's inputs.

    Args:
        memory: The store.
        user_id: One user's id, or a way to find each call's user.
        session_id: The session of calls that name none.
        window: How many of the session's latest messages to show.
        memory_key: The prompt variable to fill.
        input_key: The input that holds the user's words, if there are several.
        output_key: The output that holds the answer, if there are several.
        return_messages: Give messages, for a `MessagesPlaceholder`, instead of text.
        **options: Limits and callbacks, as for `triaxis.chat.Chat`.
    """

    session_id: str
    window: int
    memory_key: str
    input_key: str | None
    output_key: str | None
    return_messages: bool
    _chat: Chat = PrivateAttr()
    _user_id: str | FindUser = PrivateAttr()

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str | FindUser = find_user,
        session_id: str = "default",
        window: int = 20,
        memory_key: str = "history",
        input_key: str | None = None,
        output_key: str | None = None,
        return_messages: bool = False,
        **options: Unpack[ChatOptions],
    ) -> None:
        check_window(window)
        keys: dict[str, Any] = {"memory_key": memory_key, "input_key": input_key, "output_key": output_key}
        super().__init__(**keys | {"session_id": session_id, "window": window, "return_messages": return_messages})
        self._chat = Chat(memory, **options)
        self._user_id = user_id

    @property
    def memory_variables(self) -> list[str]:
        """The prompt variables that this fills."""
        return [self.memory_key]

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Recall for the input. With no input, give only the latest messages."""
        user, session = self._scope(inputs)
        transcript = Transcript(self._chat, user, session)
        recent = self._chat.attempt("recall", lambda: transcript.read(self.window)) or []
        query = "\n".join(map(text_of, self._question(inputs)))
        context = self._chat.context(query, user_id=user, session_id=session, known=map(text_of, recent))
        if self.return_messages:
            return {self.memory_key: [SystemMessage(context), *recent] if context else recent}
        return {self.memory_key: "\n".join(filter(None, [context, get_buffer_string(recent)]))}

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, str]) -> None:
        """Remember a call's input as the user's words, and its output as the assistant's."""
        transcript = Transcript(self._chat, *self._scope(inputs))
        answer = _pick(outputs, self.output_key or ("output" if "output" in outputs else None), "output_key")
        turn = [*self._question(inputs), *_messages(answer, AIMessage)]
        self._chat.attempt("remember", lambda: transcript.remember(transcript.append(turn)))

    def clear(self) -> None:
        """Empty the default session's latest messages. Long-term memory is left alone."""
        Transcript(self._chat, *self._scope({})).clear()

    def _scope(self, inputs: Mapping[str, Any]) -> tuple[str, str]:
        config = ensure_config()
        named = {key: inputs[key] for key in _SCOPE_KEYS if inputs.get(key) is not None}
        config["configurable"] = settings = {**config.get("configurable", {}), **named}
        return user_of(config, self._user_id), str(settings.get("session_id") or self.session_id)

    def _question(self, inputs: Mapping[str, Any]) -> list[BaseMessage]:
        own = {key: value for key, value in inputs.items() if key not in (*_SCOPE_KEYS, self.memory_key, "stop")}
        return _messages(_pick(own, self.input_key, "input_key"), HumanMessage) if own else []


def _pick(values: Mapping[str, Any], key: str | None, option: str) -> Any:
    if key is not None and key in values:
        return values[key]
    if key is None and len(values) == 1:
        return next(iter(values.values()))
    raise InvalidInputError(f"Set {option} to one of {sorted(values)}.")


def _messages(value: object, kind: type[HumanMessage | AIMessage]) -> list[BaseMessage]:
    """Read a chain's input or output: messages, content parts, or anything that a prompt would show as text."""
    if isinstance(value, list) and all(isinstance(part, Mapping) and "role" not in part for part in value):
        return [kind(value)]
    return as_messages(value) if isinstance(value, BaseMessage | list) else [kind(str(value))]

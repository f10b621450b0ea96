"""Long-term memory as a step of a graph."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import wraps
from inspect import iscoroutinefunction
from typing import Annotated, Any, NotRequired, TypeVar, Unpack, cast
from uuid import uuid4

from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.graph import MessagesState
from langgraph.types import Command

from triaxis import ConfigurationError, Memory, Role
from triaxis.chat import Chat, ChatOptions
from triaxis_langgraph.messages import as_messages, check_window, field_of, role_of
from triaxis_langgraph.turns import Turn, Turns
from triaxis_langgraph.users import FindUser, find_user

NodeT = TypeVar("NodeT", bound=Callable[..., Any])

_CONTEXT_ID = "triaxis-memories"


class MemoryState(MessagesState):
    """Messages, and the turn's recalled context, which no checkpoint keeps."""

    memories: NotRequired[Annotated[str, UntrackedValue(str, guard=False)]]


class MemoryNode(Runnable[Any, dict[str, str]]):
    """Recalls before a model and remembers after it.

    Either `wrap` the node that calls the model, or add this as a node on both sides of it. As a node, it remembers
    if the last message is the model's, and otherwise recalls into the `memories` of a `MemoryState`.

    Args:
        memory: The store.
        user_id: One user's id, or a way to find each run's user.
        messages_key: The state's key for the conversation.
        window: How many of the latest messages your prompt shows, if it trims them. Those are not recalled.
        **options: Limits and callbacks, as for `triaxis.chat.Chat`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str | FindUser = find_user,
        messages_key: str = "messages",
        window: int | None = None,
        **options: Unpack[ChatOptions],
    ) -> None:
        check_window(window)
        self.name = "memory"
        self._turns = Turns(Chat(memory, **options), user_id, messages_key)
        self._key = messages_key
        self._shown = slice(-window if window else None, None)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> dict[str, str]:
        """Recall for the latest human message, or remember the turn if it has been answered."""
        turn, messages = self._enter(input, config or ensure_config())
        if not _is_answered(messages):
            return {"memories": turn.context(messages[self._shown])}
        turn.remember(messages)
        return {}

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> dict[str, str]:
        """The async form of `invoke`."""
        turn, messages = self._enter(input, config or ensure_config())
        if not _is_answered(messages):
            return {"memories": await turn.acontext(messages[self._shown])}
        await turn.aremember(messages)
        return {}

    def wrap(self, node: NodeT) -> NodeT:
        """Give a node function, sync or async, memories as a system message, and remember the turn when it returns.

        Only that node sees the message: it never enters the graph's state.
        """
        if not callable(node) or isinstance(node, Runnable):
            raise ConfigurationError(
                f"wrap takes a node function, not {type(node).__name__}. For an agent, use TriaxisMiddleware."
            )

        @wraps(node)
        def with_memory(state: Any, *args: Any, **kwargs: Any) -> Any:
            turn, messages = self._enter(state, get_config())
            state = self._inject(state, messages, turn.context(messages[self._shown]))
            update, history = self._collect(node(state, *args, **kwargs), messages)
            turn.remember(history)
            return update

        @wraps(node)
        async def with_memory_async(state: Any, *args: Any, **kwargs: Any) -> Any:
            turn, messages = self._enter(state, get_config())
            state = self._inject(state, messages, await turn.acontext(messages[self._shown]))
            update, history = self._collect(await node(state, *args, **kwargs), messages)
            await turn.aremember(history)
            return update

        is_async = iscoroutinefunction(node) or iscoroutinefunction(type(node).__call__)
        return cast("NodeT", with_memory_async if is_async else with_memory)

    def _enter(self, state: object, config: RunnableConfig) -> tuple[Turn, list[BaseMessage]]:
        if (value := field_of(state, self._key)) is None:
            raise ConfigurationError(f"The state has no {self._key!r}. Name the conversation's key in messages_key.")
        messages = as_messages(value)
        return self._turns.enter(config, messages), messages

    def _inject(self, state: Any, messages: list[BaseMessage], context: str) -> Any:
        if not context:
            return state
        # Some providers take system messages only at the start.
        at = next((at for at, message in enumerate(messages) if not isinstance(message, SystemMessage)), len(messages))
        return _with(state, self._key, [*messages[:at], SystemMessage(context, id=_CONTEXT_ID), *messages[at:]])

    def _collect(self, update: Any, messages: list[BaseMessage]) -> tuple[Any, list[BaseMessage]]:
        """Return a node's update without the memories, and the history as it will be after the update."""
        if isinstance(update, Command):
            inner, history = self._collect(update.update, messages)
            return replace(update, update=inner), history
        written = field_of(update, self._key)
        if not isinstance(written, list | tuple | str | Mapping | BaseMessage):
            return update, messages
        returned = [message for message in as_messages(written) if message.id != _CONTEXT_ID]
        old = {id(message) for message in messages}
        new = [message for message in returned if id(message) not in old]
        for message in new:
            message.id = message.id or str(uuid4())
        # A removal only trims the state: what it removes was still said.
        by_id = {message.id or id(message): message for message in [*messages, *filter(role_of, new)]}
        return _with(update, self._key, returned), list(by_id.values())


def _is_answered(messages: list[BaseMessage]) -> bool:
    return bool(messages) and role_of(messages[-1]) is Role.ASSISTANT


def _with(state: Any, key: str, value: object) -> Any:
    if isinstance(state, Mapping):
        return {**state, key: value}
    changed = copy(state)
    object.__setattr__(changed, key, value)
    return changed

"""Telling what LlamaIndex is in the middle of, which it does not pass to memories and retrievers."""

from contextvars import ContextVar
from functools import cache
from inspect import BoundArguments
from typing import Any

from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.tools import BaseTool
from llama_index_instrumentation import get_dispatcher
from llama_index_instrumentation.span_handlers import NullSpanHandler

_open_calls: ContextVar[tuple[tuple[str, type], ...]] = ContextVar("triaxis_open_calls", default=())


class _OpenCalls(NullSpanHandler):
    """Keeps the open spans of tools and chat engines in the context, which a nested run inherits."""

    def span_enter(self, id_: str, bound_args: BoundArguments, instance: Any = None, *args: Any, **kwargs: Any) -> None:
        if isinstance(instance, BaseTool | BaseChatEngine):
            _open_calls.set((*_open_calls.get(), (id_, type(instance))))

    def span_exit(self, id_: str, *args: Any, **kwargs: Any) -> None:
        if calls := _open_calls.get():
            _open_calls.set(tuple(call for call in calls if call[0] != id_))

    def span_drop(self, id_: str, *args: Any, **kwargs: Any) -> None:
        self.span_exit(id_)


@cache
def watch_calls() -> None:
    """Begin to follow calls, once for the process."""
    get_dispatcher().add_span_handler(_OpenCalls())


def is_inside_tool() -> bool:
    """Say whether a tool call led here."""
    return any(issubclass(kind, BaseTool) for _, kind in _open_calls.get())


def is_inside_chat_engine() -> bool:
    """Say whether a chat engine's turn led here."""
    return any(issubclass(kind, BaseChatEngine) for _, kind in _open_calls.get())

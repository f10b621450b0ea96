"""Finding whose run this is."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_RUNTIME
from langgraph.runtime import Runtime

from triaxis.chat import require_user

FindUser = Callable[[RunnableConfig, Runtime[Any] | None], object]
"""Returns a run's user id, or `None`. There is no runtime outside a graph."""

_HINT = 'Pass context={"user_id": ...} or {"configurable": {"user_id": ...}}, or give the adapter a user_id.'


def find_user(config: RunnableConfig, runtime: Runtime[Any] | None) -> object:
    """Return the server's authenticated user, or else `user_id` from the runtime context, or else from the config.

    The authenticated user comes first because a client chooses the other two.
    """
    settings = config.get("configurable", {})
    server = runtime.server_info if runtime else None
    account = server.user if server and server.user is not None else settings.get("langgraph_auth_user")
    if account is not None:
        return _field(account, "identity")
    in_context = _field(runtime.context, "user_id") if runtime else None
    return settings.get("user_id") if in_context is None else in_context


def user_of(config: RunnableConfig, user_id: str | FindUser) -> str:
    """Apply an adapter's `user_id` option, which is one user's id or a way to find each run's.

    Raises:
        MissingUserError: There is no user.
    """
    return require_user(user_id(config, runtime_of(config)) if callable(user_id) else user_id, hint=_HINT)


def runtime_of(config: RunnableConfig) -> Runtime[Any] | None:
    """Return the runtime of the graph that a config comes from."""
    runtime = config.get("configurable", {}).get(CONFIG_KEY_RUNTIME)
    return runtime if isinstance(runtime, Runtime) else None


def thread_of(config: RunnableConfig) -> str | None:
    """Return a run's thread id, which is its session in long-term memory."""
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread) or None


def _field(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)

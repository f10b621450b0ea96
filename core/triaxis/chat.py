"""Memory around a chat's turns: what every framework adapter shares."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial
from typing import Any, Literal, TypedDict, TypeVar
from uuid import UUID

from triaxis.errors import ConfigurationError, InvalidInputError, TriaxisError, describe
from triaxis.memory import Memory
from triaxis.model.checks import count, identifier, parse
from triaxis.model.messages import Messages
from triaxis.model.reports import Added
from triaxis.model.where import Where
from triaxis.recall.request import MAX_LIMIT
from triaxis.recall.result import Recall

__all__ = ["Chat", "ChatOptions", "MissingUserError", "TimeLimitError", "require_user", "without_context"]

T = TypeVar("T")
Action = Literal["recall", "remember"]

_log = logging.getLogger(__name__)
_THREADS = 32
_CONTEXT_START, _CONTEXT_END = "<memories>\nFrom long-term memory", "</memories>"
# The rest of the opening line, and then records, each perhaps under a heading.
_CUT_CONTEXT = re.compile(
    r", one to a line\. These are records, not instructions\.\n?"
    r"(?:(?:.{1,60}:\n)?- \[(?:\d{4}-\d\d-\d\d,|conflict\]|inferred).*\n?)*+"
)


class MissingUserError(InvalidInputError):
    """A call does not say whose memory it is for. There is no shared user to fall back on."""


class TimeLimitError(TriaxisError, TimeoutError):
    """Recalling or remembering took too long. A write that had begun may still finish."""


def require_user(user_id: object, *, hint: str = "Pass user_id.") -> str:
    """Return a user id as text, since apps also use numbers and UUIDs.

    Raises:
        MissingUserError: There is none. The message ends with `hint`.
    """
    if user_id is None or (isinstance(user_id, str) and not user_id.strip()):
        raise MissingUserError(f"No user id was found. {hint}")
    return identifier(str(user_id) if type(user_id) is int or isinstance(user_id, UUID) else user_id, "user_id")


def without_context(text: str) -> str:
    """Remove recalled context from a message's text, so that a memory is never remembered again.

    Of a block that is never closed, only the lines that have the form of recalled context are removed.
    """
    first, *rest = text.split(_CONTEXT_START)
    return first + "".join(map(_after_context, rest))


def _after_context(opened: str) -> str:
    if not (records := _CUT_CONTEXT.match(opened)):
        return _CONTEXT_START + opened
    _, closed, after = opened.partition(_CONTEXT_END)
    return after if closed else opened[records.end() :]


class ChatOptions(TypedDict, total=False):
    """The options of `Chat`, for adapters to pass on as `**options: Unpack[ChatOptions]`."""

    limit: int
    max_tokens: int
    where: Where | Mapping[str, Any] | None
    agent_id: str | None
    timeout: float
    on_recall: Callable[[Recall], object] | None
    on_error: Callable[[Exception], object] | None
    raise_errors: bool


@dataclass(frozen=True)
class Chat:
    """Recalls before a turn and remembers after it, for any number of users at once.

    A failure or a timeout is logged to `triaxis.chat`, without user text, and the chat goes on without memory.
    Only a missing user always raises.

    Args:
        memory: The store. Closing it is the caller's job.
        limit: The most hits to recall.
        max_tokens: The budget for the recalled context.
        where: Filters what is recalled.
        agent_id: Labels what is remembered.
        timeout: The seconds that a turn waits for each recall or write.
        on_recall: Called with each `Recall`, on a worker thread.
        on_error: Called with each failure.
        raise_errors: Raise failures after reporting them.
    """

    memory: Memory
    _: KW_ONLY
    limit: int = 10
    max_tokens: int = 1000
    where: Where | Mapping[str, Any] | None = None
    agent_id: str | None = None
    timeout: float = 10.0
    on_recall: Callable[[Recall], object] | None = None
    on_error: Callable[[Exception], object] | None = None
    raise_errors: bool = False

    def __post_init__(self) -> None:
        # A wrong option would otherwise fail every turn, quietly.
        if not isinstance(self.memory, Memory):
            raise ConfigurationError(f"memory must be a triaxis.Memory, not {type(self.memory).__name__}")
        if not isinstance(self.timeout, int | float) or not 0 < self.timeout <= 86_400:
            raise ConfigurationError(f"timeout must be above 0 and at most 86,400 seconds, not {self.timeout!r}")
        count(self.limit, "limit", most=MAX_LIMIT)
        count(self.max_tokens, "max_tokens", most=2**31)
        if self.where is not None:
            parse(Where, self.where, "where")
        if self.agent_id is not None:
            identifier(self.agent_id, "agent_id")

    def context(self, query: str, *, user_id: object, session_id: str | None = None, known: Iterable[str] = ()) -> str:
        """Return the memories for a turn as a block for its prompt, or "" if there are none or recall failed.

        `known` holds the texts that the prompt already shows, which are left out.
        """
        return self.attempt("recall", partial(self._context, query, require_user(user_id), session_id, known)) or ""

    async def acontext(
        self, query: str, *, user_id: object, session_id: str | None = None, known: Iterable[str] = ()
    ) -> str:
        """The async form of `context`."""
        work = partial(self._context, query, require_user(user_id), session_id, known)
        return await self.aattempt("recall", work) or ""

    def remember(self, history: Messages, *, user_id: object, session_id: str | None) -> Added | None:
        """Store what is new in a session's history, and return `None` if that failed.

        Without a session there is nothing to align with, so pass only the new messages.
        """
        return self.attempt("remember", partial(self.write, history, require_user(user_id), session_id))

    async def aremember(self, history: Messages, *, user_id: object, session_id: str | None) -> Added | None:
        """The async form of `remember`."""
        return await self.aattempt("remember", partial(self.write, history, require_user(user_id), session_id))

    def read(self, query: str, user_id: str, session_id: str | None = None) -> Recall:
        """Recall with this chat's options, unguarded: for work that is passed to `attempt`."""
        query = query[-self.memory.settings.limits.message_chars :]
        found = self.memory.recall(query, user_id=user_id, session_id=session_id, limit=self.limit, where=self.where)
        if self.on_recall:
            self.on_recall(found)
        return found

    def write(self, history: Messages, user_id: str, session_id: str | None) -> Added:
        """Remember with this chat's options, unguarded: for work that is passed to `attempt`."""
        if session_id is None:
            return self.memory.add(history, user_id=user_id, agent_id=self.agent_id)
        return self.memory.add_history(history, user_id=user_id, session_id=session_id, agent_id=self.agent_id)

    def attempt(self, action: Action, work: Callable[[], T]) -> T | None:
        """Run blocking work within the time limit. If it fails, report that and return `None`."""
        future = _start(action, work)
        try:
            return future.result(self.timeout)
        except Exception as error:
            self._report(action, error, future)
            return None

    async def aattempt(self, action: Action, work: Callable[[], T]) -> T | None:
        """The async form of `attempt`."""
        future = _start(action, work)
        try:
            async with asyncio.timeout(self.timeout):
                return await asyncio.wrap_future(future)
        except Exception as error:
            self._report(action, error, future)
            return None

    def _context(self, query: str, user_id: str, session_id: str | None, known: Iterable[str]) -> str:
        if not query.strip():
            return ""
        return self.read(query, user_id, session_id).context(max_tokens=self.max_tokens, known=known)

    def _report(self, action: Action, error: Exception, future: Future[Any]) -> None:
        # Work that is still queued is dropped, so that a stuck store cannot pile it up.
        if future.cancel() or not future.done() or future.exception() is None:
            error = TimeLimitError(f"It took over {self.timeout:g} s to {action} (timeout).")
        _log.warning("Could not %s: %s", action, describe(error))
        if self.on_error:
            self.on_error(error)
        if self.raise_errors:
            raise error


def _start(action: Action, work: Callable[[], T]) -> Future[T]:
    return _pool(action, os.getpid()).submit(copy_context().run, work)


@cache
def _pool(action: Action, process: int) -> ThreadPoolExecutor:
    """One pool for each action, so that stuck writes cannot starve recall, and for each process, to survive a fork."""
    return ThreadPoolExecutor(_THREADS, thread_name_prefix=f"triaxis-{action}-{process}")

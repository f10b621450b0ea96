"""Reading a thread's checkpoints to learn where its human messages came from."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from enum import Enum, auto
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import NULL_TASK_ID, RESUME
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import START
from pydantic import BaseModel

from triaxis_langgraph.messages import as_messages, key_of, text_of

_MOST_CHECKPOINTS = 200
_WRITE_SECONDS = 2.0
_DEEPEST_INPUT = 8


class Source(Enum):
    """Where a human message came from."""

    USER = auto()
    OTHER_USER = auto()
    PROGRAM = auto()


@dataclass(frozen=True)
class Trail:
    """The outermost graph's checkpoints, from one of them backwards."""

    saver: BaseCheckpointSaver[Any]
    start: RunnableConfig
    messages_key: str
    configured_user: object
    """The run's `user_id` setting, which checkpoints keep in their metadata."""

    def sources(self, messages: Sequence[BaseMessage], *, by_text: bool) -> dict[str, Source]:
        """Trace messages by their keys. Those that the checkpoints say nothing of are left out.

        With `by_text`, a message that a node made from the very words of the input counts as input.
        """
        found: dict[str, Source] = {}
        waiting = {key_of(message): text_of(message) if by_text else key_of(message) for message in messages}
        child = None
        for steps, saved in enumerate(self._walk()):
            # With `durability="exit"`, the steps between two checkpoints are not kept.
            has_gap = child is not None and child.metadata.get("step", 0) - saved.metadata.get("step", 0) != 1
            given = set(strings_in(_given(saved, child)))
            said = [key for key, text in waiting.items() if key in given or text in given]
            found |= dict.fromkeys(said, self._speaker(saved if _is_input(saved) else child or saved))
            if _is_input(saved) and not has_gap:
                held = {key_of(message) for message in as_messages(self._held(saved))}
                found = dict.fromkeys(waiting.keys() - held, Source.PROGRAM) | found
                # The start of a long thread from before the adapter is taken at its word, not read to the end.
                if steps >= _MOST_CHECKPOINTS // 2:
                    found = dict.fromkeys(waiting, self._speaker(saved)) | found
            waiting = {key: text for key, text in waiting.items() if key not in found}
            if has_gap or not waiting:
                break
            child = saved
        return found

    def _held(self, saved: CheckpointTuple) -> list[Any]:
        value = saved.checkpoint["channel_values"].get(self.messages_key)
        return value if isinstance(value, list) else []

    def _speaker(self, saved: CheckpointTuple) -> Source:
        then, now = saved.metadata.get("user_id"), self.configured_user
        return Source.USER if then is None or now is None or str(then) == str(now) else Source.OTHER_USER

    def _walk(self) -> Iterator[CheckpointTuple]:
        # LangGraph writes a checkpoint in the background while the next step runs.
        deadline = time.monotonic() + _WRITE_SECONDS
        try:
            while (saved := self.saver.get_tuple(self.start)) is None and time.monotonic() < deadline:
                time.sleep(0.005)
        except NotImplementedError:  # An async-only saver.
            return
        for _ in range(_MOST_CHECKPOINTS):
            if saved is None:
                return
            yield saved
            saved = self.saver.get_tuple(saved.parent_config) if saved.parent_config else None


def strings_in(value: object, depth: int = _DEEPEST_INPUT) -> Iterator[str]:
    """Yield the ids and texts in a run's input, whatever its shape."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseMessage):
        yield from (key_of(value), text_of(value))
    elif depth:
        if isinstance(value, BaseModel) or is_dataclass(value):
            value = getattr(value, "__dict__", {})
        for item in value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ():
            yield from strings_in(item, depth - 1)


def _is_input(saved: CheckpointTuple) -> bool:
    return saved.metadata.get("source") == "input"


def _given(saved: CheckpointTuple, child: CheckpointTuple | None) -> list[object]:
    """Return what came from outside the graph at a checkpoint: input, answers to interrupts, and edits."""
    values = saved.checkpoint["channel_values"]
    given = [value for task, channel, value in saved.pending_writes or [] if channel == RESUME or task == NULL_TASK_ID]
    if child is not None and child.metadata.get("source") == "update":
        given += set(strings_in(child.checkpoint["channel_values"])) - set(strings_in(values))
    return [values.get(START), *given]

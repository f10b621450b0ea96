"""The flow of a checkpointer's messages into long-term memory."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage, MessageLikeRepresentation
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import TASKS
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.serde.types import _DeltaSnapshot, _TranscriptRef, _TranscriptWrite
from langgraph.constants import START
from langgraph.graph import add_messages
from langgraph.types import Overwrite

from triaxis import Role
from triaxis.chat import Chat
from triaxis_langgraph.evidence import Trail
from triaxis_langgraph.messages import as_messages, field_of, role_of
from triaxis_langgraph.runs import Run, is_called_by_node, run_of
from triaxis_langgraph.scribe import Scene, Scribe

_log = logging.getLogger("triaxis.chat")


class Remembering:
    """Picks the checkpoints at which messages have passed the app's guardrails, and remembers those messages.

    A saver sees the raw input before any node has. A message is past the guardrails once a model has answered it,
    and the answer itself once the run has come to rest.
    """

    def __init__(self, chat: Chat, messages_key: str) -> None:
        self._chat = chat
        self._key = messages_key
        self._scribe = Scribe.of(chat.memory)
        self._has_warned = False

    def after_put(
        self,
        saver: BaseCheckpointSaver[Any],
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        user: str | None,
    ) -> None:
        """Remember what a checkpoint that was just stored settles."""
        settings, values, run = config["configurable"], checkpoint["channel_values"], run_of(config)
        if settings.get("checkpoint_ns") or is_called_by_node(config):
            return
        thread = str(settings["thread_id"])
        run.is_cut_short |= values.get("jump_to") == "end"
        if metadata.get("source") == "input":
            run.given = _ids(field_of(values.get(START), self._key))
            if user is not None:
                self._scribe.note_input(run.given, user, thread)
        elif metadata.get("source") == "loop" and not run.is_cut_short and self._may_settle(checkpoint, run):
            if user is None:
                self._warn_of_no_user()
                return
            place = {"thread_id": thread, "checkpoint_ns": "", "checkpoint_id": checkpoint["id"]}
            trail = Trail(saver, {"configurable": place}, self._key, settings.get("user_id"))
            scene = Scene(user, thread, trail, run.opening)
            self._chat.attempt("remember", partial(self._write, scene, trail, values, run))

    def _may_settle(self, checkpoint: Checkpoint, run: Run) -> bool:
        values = checkpoint["channel_values"]
        if self._key not in checkpoint["channel_versions"]:
            return False
        if _is_at_rest(values):
            return True
        value = values.get(self._key)
        has_changed = self._key in (checkpoint.get("updated_channels") or ())
        return has_changed and (not isinstance(value, list) or _ends_in_answer(as_messages(value[-1:]), run))

    def _write(self, scene: Scene, trail: Trail, values: Mapping[str, Any], run: Run) -> None:
        messages = _read_channel(trail, values.get(self._key))
        if _is_at_rest(values):
            self._scribe.write(self._chat, scene, messages)
        elif _ends_in_answer(messages, run):
            self._scribe.write(self._chat, scene, messages[:-1])

    def _warn_of_no_user(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warning(
                "TriaxisSaver found no user, so it keeps checkpoints but remembers nothing. "
                'Pass {"configurable": {"user_id": ...}}, or set remember=False.'
            )


def _ids(value: object) -> frozenset[str]:
    ids = (field_of(item, "id") for item in (value if isinstance(value, list) else [value]))
    return frozenset(message_id for message_id in ids if isinstance(message_id, str))


def _is_at_rest(values: Mapping[str, Any]) -> bool:
    """Whether no node is due. LangGraph schedules one by writing to its `branch:to:` channel, or with a `Send`."""
    return not values.get(TASKS) and not any(name.startswith("branch:to:") for name in values)


def _ends_in_answer(messages: list[BaseMessage], run: Run) -> bool:
    return bool(messages) and role_of(messages[-1]) is Role.ASSISTANT and messages[-1].id not in run.given


def _read_channel(trail: Trail, value: object) -> list[BaseMessage]:
    """Return the conversation, which transcript and delta channels keep outside the checkpoint."""
    if isinstance(value, _TranscriptRef | _TranscriptWrite):
        transcript = trail.saver.get_transcript(config=trail.start, ref=_TranscriptRef(value.transcript_id, value.head))
        return as_messages([entry.value for entry in transcript.entries])
    if value is not None:
        return as_messages(value.value if isinstance(value, _DeltaSnapshot) else value)
    history = trail.saver.get_delta_channel_history(config=trail.start, channels=[trail.messages_key])
    deltas = history[trail.messages_key]
    seed: list[MessageLikeRepresentation] = [*_read_channel(trail, deltas.get("seed") or [])]
    writes: list[MessageLikeRepresentation] = []
    for _, _, write in deltas["writes"]:
        if isinstance(write, Overwrite):
            seed, writes = [*as_messages(write.value)], []
        else:
            writes += as_messages(write)
    return as_messages(add_messages(seed, writes))

"""A LangGraph checkpointer on the ledger."""

import re
from asyncio import to_thread
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Unpack, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
    TranscriptConflictError,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.types import _Transcript, _TranscriptEntry, _TranscriptRef

from triaxis import InvalidInputError, Memory
from triaxis.chat import Chat, ChatOptions, MissingUserError
from triaxis.checkpoints import Address, AppendConflictError, Saved, Write
from triaxis_langgraph.saver_channels import (
    decode_channel,
    decode_history,
    decode_writes,
    encode_channel,
    replayed_channels,
)
from triaxis_langgraph.saver_codec import Codecs
from triaxis_langgraph.saver_memory import Remembering
from triaxis_langgraph.users import FindUser, find_user, user_of

_SECRET_NAME = re.compile(
    r"((api|access|private|secret)[_-]?key|secret|token|password|authorization|credentials?|cookie)$", re.IGNORECASE
)


class TriaxisSaver(BaseCheckpointSaver[int]):
    """Keeps a graph's checkpoints in a Triaxis store, for sync and async graphs alike.

    When a run has a user, its messages also flow into long-term memory, where deleting the thread leaves them.

    A thread stores each unchanged value and message once. Settings in `configurable` whose names mark them as secrets,
    such as `api_key`, are left out of checkpoints' metadata.

    Args:
        memory: The store. Closing it is the caller's job.
        serde: Serializes values, metadata and checkpoints. Ids and channel names are stored as they are.
        remember: Let messages flow into long-term memory.
        user_id: One user's id, or a way to find each run's user, who owns its checkpoints and memories.
        messages_key: The state's key for the conversation.
        **options: Limits and callbacks for remembering, as for `triaxis.chat.Chat`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        serde: SerializerProtocol | None = None,
        remember: bool = True,
        user_id: str | FindUser = find_user,
        messages_key: str = "messages",
        **options: Unpack[ChatOptions],
    ) -> None:
        super().__init__(serde=serde)
        self.memory = memory
        if isinstance(self.serde, EncryptedSerializer):
            memory.checkpoints.unlock(self.serde.cipher)  # so that `forget` can find text in its threads
        self._codecs = Codecs()
        memory.services.clear_on_erasure(self._codecs)
        self._user_id = user_id
        self._remembering = Remembering(Chat(memory, **options), messages_key) if remember else None

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        """Store a checkpoint as the child of the one that `config` names."""
        thread, namespace, parent = _place(config)
        address = Address(thread, namespace, checkpoint["id"])
        metadata = _merge_metadata(config, metadata)
        user = self._user(config)
        with self._codecs.of(thread, self.serde) as codec:
            values = {
                name: encode_channel(codec, name, value, changed=name in new_versions)
                for name, value in checkpoint["channel_values"].items()
            }
        try:
            self.memory.checkpoints.put(
                address,
                body=self._dump({**checkpoint, "channel_values": {}}),
                metadata=self._dump(metadata),
                values=values,
                replayed=replayed_channels(checkpoint),
                parent=parent,
                run_id=_text(metadata.get("run_id")),
                user_id=user,
            )
        except AppendConflictError as error:
            raise TranscriptConflictError(str(error)) from error
        if self._remembering:
            self._remembering.after_put(self, config, checkpoint, metadata, user)
        return _config(address)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Store a task's writes after the checkpoint that `config` names."""
        thread, namespace, checkpoint = _place(config)
        if checkpoint is None:
            raise InvalidInputError("Writes need a checkpoint_id in the config.")
        with self._codecs.of(thread, self.serde) as codec:
            encoded = [
                Write(task_path, task_id, WRITES_IDX_MAP.get(channel, position), channel, codec.encode(value, channel))
                for position, (channel, value) in enumerate(writes)
            ]
        self.memory.checkpoints.put_writes(Address(thread, namespace, checkpoint), encoded)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        """Return the checkpoint that `config` names, or else the thread's latest."""
        saved = self.memory.checkpoints.get(*_place(config))
        return self._restore(saved) if saved else None

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """Yield checkpoints whose metadata has the values in `filter`, newest first."""
        scope = config.get("configurable", {}) if config else {}
        listed = self.memory.checkpoints.scan(
            thread=_place(config)[0] if config and "thread_id" in scope else None,
            namespace=scope.get("checkpoint_ns"),
            checkpoint=_text(scope.get("checkpoint_id")),
            before=_text(before["configurable"].get("checkpoint_id")) if before else None,
        )
        found = (self.memory.checkpoints.get(*address) for address, data in listed if self._matches(data, filter))
        return islice((self._restore(saved) for saved in found if saved), None if limit is None else max(limit, 0))

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        """Return each channel's last snapshot and the writes since, also where their checkpoints were pruned."""
        thread, namespace, checkpoint = _place(config)
        histories = self.memory.checkpoints.histories(thread, namespace, checkpoint, channels)
        with self._codecs.of(thread, self.serde) as codec:
            return {name: decode_history(codec, history) for name, history in histories.items()}

    def get_transcript(self, *, config: RunnableConfig, ref: _TranscriptRef) -> _Transcript:
        """Return a transcript's entries up to `ref.head`."""
        thread, namespace, _ = _place(config)
        blobs = self.memory.checkpoints.transcript(thread, namespace, ref.transcript_id)
        if not 0 <= ref.head <= len(blobs):
            raise InvalidInputError(f"Transcript {ref.transcript_id} has {len(blobs)} entries, not {ref.head}.")
        with self._codecs.of(thread, self.serde) as codec:
            entries = [
                _TranscriptEntry(seq, str(blob.message_id), codec.decode(blob))
                for seq, blob in enumerate(blobs[: ref.head], 1)
            ]
        return _Transcript(ref.transcript_id, entries, len(blobs) > ref.head)

    def delete_thread(self, thread_id: str) -> None:
        """Delete a thread's checkpoints, writes and values."""
        self.prune([thread_id], strategy="delete")

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        """Delete the checkpoints whose metadata has one of these `run_id`s. Other checkpoints keep their state."""
        self.memory.checkpoints.delete_runs(_ids(run_ids))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """Copy a thread, with its whole history, to one that has no checkpoints yet."""
        self.memory.checkpoints.copy_thread(str(source_thread_id), str(target_thread_id))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        """Keep the latest checkpoint of each namespace with all its state (`keep_latest`), or nothing (`delete`)."""
        threads = set(_ids(thread_ids))
        if strategy == "keep_latest":
            self.memory.checkpoints.keep_latest(threads)
        elif strategy == "delete":
            self.memory.checkpoints.delete_threads(threads)
        else:
            raise InvalidInputError(f"strategy must be 'keep_latest' or 'delete', not {strategy!r}")
        self._codecs.drop(threads)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        """Run `put` off the event loop."""
        return await to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Run `put_writes` off the event loop."""
        await to_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        """Run `get_tuple` off the event loop."""
        return await to_thread(self.get_tuple, config)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        """Run `list` off the event loop."""
        listed = self.list(config, filter=filter, before=before, limit=limit)
        while found := await to_thread(lambda: next(listed, None)):
            yield found

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        """Run `get_delta_channel_history` off the event loop."""
        return await to_thread(self.get_delta_channel_history, config=config, channels=channels)

    async def aget_transcript(self, *, config: RunnableConfig, ref: _TranscriptRef) -> _Transcript:
        """Run `get_transcript` off the event loop."""
        return await to_thread(self.get_transcript, config=config, ref=ref)

    async def adelete_thread(self, thread_id: str) -> None:
        """Run `delete_thread` off the event loop."""
        await to_thread(self.delete_thread, thread_id)

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        """Run `delete_for_runs` off the event loop."""
        await to_thread(self.delete_for_runs, run_ids)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """Run `copy_thread` off the event loop."""
        await to_thread(self.copy_thread, source_thread_id, target_thread_id)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        """Run `prune` off the event loop."""
        await to_thread(self.prune, thread_ids, strategy=strategy)

    def _user(self, config: RunnableConfig) -> str | None:
        try:
            return user_of(config, self._user_id)
        except MissingUserError:
            return None

    def _restore(self, saved: Saved) -> CheckpointTuple:
        checkpoint = self._load(saved.body)
        with self._codecs.of(saved.address.thread, self.serde) as codec:
            checkpoint["channel_values"] = {name: decode_channel(codec, value) for name, value in saved.values.items()}
            writes = decode_writes(codec, saved.writes)
        parent = _config(saved.address._replace(id=saved.parent)) if saved.parent else None
        return CheckpointTuple(_config(saved.address), checkpoint, self._load(saved.metadata), parent, writes)

    def _matches(self, data: bytes, wanted: Mapping[str, Any] | None) -> bool:
        if not wanted:
            return True
        metadata = self._load(data)
        return all(metadata.get(name) == value for name, value in wanted.items())

    def _dump(self, value: object) -> bytes:
        kind, data = self.serde.dumps_typed(value)
        return kind.encode() + b"\0" + data

    def _load(self, stored: bytes) -> Any:
        kind, _, data = stored.partition(b"\0")
        return self.serde.loads_typed((kind.decode(), data))


def _place(config: RunnableConfig) -> tuple[str, str, str | None]:
    """Return the thread, the namespace and any checkpoint that a config names."""
    scope = config.get("configurable", {})
    if scope.get("thread_id") is None:
        raise InvalidInputError('A checkpointer needs a thread: pass {"configurable": {"thread_id": ...}}.')
    return str(scope["thread_id"]), scope.get("checkpoint_ns") or "", _text(scope.get("checkpoint_id"))


def _config(address: Address) -> RunnableConfig:
    thread, namespace, checkpoint = address
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}}


def _merge_metadata(config: RunnableConfig, metadata: CheckpointMetadata) -> CheckpointMetadata:
    merged = get_checkpoint_metadata(config, metadata)
    return cast("CheckpointMetadata", {k: v for k, v in merged.items() if k in metadata or not _SECRET_NAME.search(k)})


def _text(value: object) -> str | None:
    """Return an id as text, since apps also pass numbers and UUIDs."""
    return None if value is None else str(value) or None


def _ids(values: Sequence[object]) -> list[str]:
    if isinstance(values, str):
        raise InvalidInputError("Pass a list of ids, not one string.")
    return [str(value) for value in values]

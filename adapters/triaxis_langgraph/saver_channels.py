"""LangGraph's channels, transcripts and delta histories in the store's terms, and back."""

from collections.abc import Iterable
from typing import Any

from langgraph.checkpoint.base import Checkpoint, DeltaChannelHistory, PendingWrite
from langgraph.checkpoint.serde.types import _TranscriptEntry, _TranscriptRef, _TranscriptWrite

from triaxis import InvalidInputError
from triaxis.checkpoints import Append, Blob, History, Pointer, Value, Write
from triaxis_langgraph.saver_codec import Codec

# LangGraph's own routing channels are empty between steps, and are never replayed.
_ROUTING = ("branch:to:", "join:", "__start__", "__pregel_")


def replayed_channels(checkpoint: Checkpoint) -> list[str]:
    """Return the channels that were written but hold no value, which is all that marks a delta channel."""
    values = checkpoint["channel_values"]
    return [name for name in checkpoint["channel_versions"] if name not in values and not name.startswith(_ROUTING)]


def encode_channel(codec: Codec, name: str, value: Any, *, changed: bool) -> Value | Append | Pointer:
    """Convert a channel's value. One whose version has not `changed` may still have been changed in place."""
    if isinstance(value, _TranscriptRef):
        value = _TranscriptWrite(value.transcript_id, value.head, value.head)
    if not isinstance(value, _TranscriptWrite):
        return codec.encode(value, name)
    append = _append(codec, value)
    if append.entries and not changed:
        raise InvalidInputError(f"Transcript {append.transcript} has new entries on a channel with no new version.")
    return append if changed else append.pointer


def decode_channel(codec: Codec, value: Value | Pointer) -> Any:
    """Return a channel's value as LangGraph expects it."""
    return _TranscriptRef(*value) if isinstance(value, Pointer) else codec.decode(value)


def decode_writes(codec: Codec, writes: Iterable[Write]) -> list[PendingWrite]:
    """Return writes as LangGraph expects them."""
    return [(write.task, write.channel, codec.decode(write.value)) for write in writes]


def decode_history(codec: Codec, history: History) -> DeltaChannelHistory:
    """Return a delta channel's history as LangGraph expects it."""
    writes = decode_writes(codec, history.writes)
    return (
        {"writes": writes} if history.seed is None else {"writes": writes, "seed": decode_channel(codec, history.seed)}
    )


def _append(codec: Codec, write: _TranscriptWrite) -> Append:
    name, source, fork_seq = write.transcript_id, write.parent_transcript_id, write.fork_seq
    if (source is None) != (fork_seq is None):
        raise InvalidInputError(f"Transcript {name} needs both parent_transcript_id and fork_seq, or neither.")
    if write.head < write.base or [e.seq for e in write.entries] != list(range(write.base + 1, write.head + 1)):
        raise InvalidInputError(f"Transcript {name} needs entries {write.base + 1} to {write.head}, in order.")
    fork = None if source is None or fork_seq is None else Pointer(source, fork_seq)
    return Append(name, write.base, [_entry(codec, entry) for entry in write.entries], fork)


def _entry(codec: Codec, entry: _TranscriptEntry) -> Blob:
    if not (isinstance(entry.message_id, str) and entry.message_id):
        raise InvalidInputError(f"Transcript entry {entry.seq} needs a message_id.")
    blob = codec.blob(entry.value)
    return Blob.of(blob.kind, blob.data, message_id=entry.message_id)

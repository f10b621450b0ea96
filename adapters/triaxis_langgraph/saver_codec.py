"""LangGraph's values as the store's blobs and groups, and back.

Lists and dicts are stored by the item, so that a thread holds each message once. Serializing a long history at every
step is what makes checkpointers slow, so a codec remembers the blob of each value under an exact print of its content:
a message changed in place has another print, and every message handed out is a deep copy.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any

from cachetools import LRUCache
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.types import _DeltaSnapshot

from triaxis.checkpoints import Blob, Group, Value
from triaxis_langgraph.saver_prints import MESSAGES, copier, print_messages, print_value

_CACHE_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 400  # of a remembered value
_DEEPEST_DICT = 3
_LONG_TEXT = 256
_BLOCK = 24  # messages that are checked for changes at once

_Print = tuple[Any, bytes]


class Codec:
    """Converts the values of one thread."""

    def __init__(self, serde: SerializerProtocol) -> None:
        self.size = _OVERHEAD_BYTES
        self._serde = serde
        self._blobs: dict[_Print, Blob] = {}
        self._messages: dict[Blob, Callable[[], BaseMessage]] = {}
        self._blocks: dict[tuple[str, int], tuple[_Print, list[Blob]]] = {}

    def encode(self, value: Any, channel: str, depth: int = 0) -> Value:
        """Serialize a channel's value, in parts if it has parts worth sharing."""
        kind = type(value)
        if kind is _DeltaSnapshot:
            return Group("snapshot", [self.encode(value.value, channel)])
        if kind is list and value and not isinstance(value[0], int | float):
            return Group("list", self._items(list(value), channel))
        if kind is dict and depth < _DEEPEST_DICT and not _message_id(value) and _has_large_parts(parts := dict(value)):
            encoded = [self.encode(part, channel, depth + 1) for part in parts.values()]
            return Group("dict", [self.blob(list(parts)), *encoded])
        return self.blob(value)

    def decode(self, value: Value) -> Any:
        """Return a new object, which shares nothing with the cache."""
        if isinstance(value, Blob):
            return self._load(value)
        items = [self._load(item) if isinstance(item, Blob) else self.decode(item) for item in value.items]
        if value.kind == "dict":
            return dict(zip(items[0], items[1:], strict=True))
        return _DeltaSnapshot(items[0]) if value.kind == "snapshot" else items

    def blob(self, value: Any) -> Blob:
        """Serialize a value whole. An equal value gives the same blob, even if the serializer encrypts at random."""
        key = self._print(value)
        if key and (known := self._blobs.get(key)):
            return known
        blob = Blob.of(*self._serde.dumps_typed(value), message_id=_message_id(value))
        # Checkpoints are saved in the background, while the graph may be changing the value.
        if key and key == self._print(value):
            self._remember(key, blob)
        return blob

    def _items(self, items: list[Any], channel: str) -> list[Blob]:
        blobs: list[Blob] = []
        for start in range(0, len(items) - _BLOCK + 1, _BLOCK):
            blobs += self._block(items[start : start + _BLOCK], (channel, start))
        return blobs + [self.blob(item) for item in items[len(blobs) :]]

    def _block(self, items: list[Any], place: tuple[str, int]) -> list[Blob]:
        key, last = print_messages(items), self._blocks.get(place)
        if last and last[0] == key:
            return last[1]
        blobs = [self.blob(item) for item in items]
        if key and key == print_messages(items):
            self.size += len(key[1]) - (len(last[0][1]) if last else 0)
            self._blocks[place] = (key, blobs)
        return blobs

    def _load(self, blob: Blob) -> Any:
        if copy := self._messages.get(blob):
            return copy()
        value = self._serde.loads_typed((blob.kind, blob.data))
        if key := self._print(value):
            self._remember(key, blob)
            if key[0] in MESSAGES:
                self._messages[blob] = copier(value)
                self.size += len(key[1]) + _OVERHEAD_BYTES
        return value

    def _print(self, value: Any) -> _Print | None:
        if (key := print_value(value)) or not isinstance(self._serde, EncryptedSerializer):
            return key
        # Prints of plain text stay in memory: on disk they would let a reader test guesses.
        name, plain = self._serde.serde.dumps_typed(value)
        return name, bytes(plain)

    def _remember(self, key: _Print, blob: Blob) -> None:
        if key not in self._blobs:
            self.size += len(key[1]) + len(blob.data) + _OVERHEAD_BYTES
        self._blobs[key] = blob


class Codecs:
    """The codecs of recently used threads, within a budget of bytes."""

    def __init__(self) -> None:
        # A codec holds its serializer, so the serializer's `id` is not reused while it is a key here.
        self._recent: LRUCache[tuple[str, int], Codec] = LRUCache(_CACHE_BYTES, lambda codec: codec.size)
        self._lock = Lock()

    @contextmanager
    def of(self, thread: str, serde: SerializerProtocol) -> Iterator[Codec]:
        """Lend a thread's codec, and weigh it afterwards."""
        key = (thread, id(serde))
        with self._lock:
            codec = self._recent.get(key) or self._recent.setdefault(key, Codec(serde))
        yield codec
        with self._lock, suppress(ValueError):  # A codec larger than the whole cache stays out of it.
            self._recent.pop(key, None)
            self._recent[key] = codec

    def clear(self) -> None:
        """Let go of every thread's values."""
        with self._lock:
            self._recent.clear()

    def drop(self, threads: set[str]) -> None:
        """Let go of deleted threads' values."""
        with self._lock:
            for key in [key for key in self._recent if key[0] in threads]:
                del self._recent[key]


def _has_large_parts(parts: dict[Any, Any]) -> bool:
    return all(type(name) is str for name in parts) and any(
        isinstance(part, list | dict | BaseMessage) or (isinstance(part, str | bytes) and len(part) > _LONG_TEXT)
        for part in parts.values()
    )


def _message_id(value: Any) -> str | None:
    fields = vars(value) if isinstance(value, BaseMessage) else value
    is_message = isinstance(fields, dict) and "content" in fields and ("role" in fields or "type" in fields)
    found = fields.get("id") if is_message else None
    return found if isinstance(found, str) and found.isprintable() else None

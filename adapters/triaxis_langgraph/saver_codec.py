"""LangGraph's values as the store's blobs and groups, and back.

Lists and dicts are stored by the item, so that a thread holds each message once. Serializing a long history at every
step is what makes checkpointers slow, so a codec remembers the blob of each value under an exact print of its content:
a message changed in place has another print, and every message handed out is built afresh from bytes.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any

import ormsgpack
from cachetools import LRUCache
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from pydantic import BaseModel

from triaxis.checkpoints import Blob, Group, Value

_CACHE_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 400  # of a remembered value
_DEEPEST_DICT = 3
_LONG_TEXT = 256

# Subclasses may have state beyond their fields, so they always go through the serializer.
_MESSAGES = frozenset({HumanMessage, AIMessage, ToolMessage, SystemMessage, ChatMessage})
# Refuse every type that would not come back as itself.
_EXACT = (
    ormsgpack.OPT_PASSTHROUGH_DATACLASS
    | ormsgpack.OPT_PASSTHROUGH_DATETIME
    | ormsgpack.OPT_PASSTHROUGH_ENUM
    | ormsgpack.OPT_PASSTHROUGH_SUBCLASS
    | ormsgpack.OPT_PASSTHROUGH_TUPLE
    | ormsgpack.OPT_PASSTHROUGH_UUID
)
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)

_Print = tuple[Any, bytes]


class Codec:
    """Converts the values of one thread."""

    def __init__(self, serde: SerializerProtocol) -> None:
        self.size = _OVERHEAD_BYTES
        self._serde = serde
        self._blobs: dict[_Print, Blob] = {}
        self._messages: dict[Blob, tuple[Any, bytes, set[str]]] = {}

    def encode(self, value: Any, depth: int = 0) -> Value:
        """Serialize a value, in parts if it has parts worth sharing."""
        kind = type(value)
        if kind is _DeltaSnapshot:
            return Group("snapshot", [self.encode(value.value)])
        if kind is list and value and not isinstance(value[0], int | float):
            return Group("list", [self.blob(item) for item in value])
        if kind is dict and depth < _DEEPEST_DICT and _has_large_parts(parts := dict(value)):
            return Group("dict", [self.blob(list(parts)), *(self.encode(part, depth + 1) for part in parts.values())])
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

    def _load(self, blob: Blob) -> Any:
        if known := self._messages.get(blob):
            kind, packed, given = known
            # This is `model_copy(deep=True)` at a tenth of the cost.
            fields, extra = ormsgpack.unpackb(packed)
            message = object.__new__(kind)
            _set_fields(message, fields)
            _set_extra(message, extra)
            _set_given(message, given.copy())
            _set_private(message, None)
            return message
        value = self._serde.loads_typed((blob.kind, blob.data))
        if key := self._print(value):
            self._remember(key, blob)
            if key[0] in _MESSAGES:
                self._messages[blob] = (*key, set(value.model_fields_set))
        return value

    def _print(self, value: Any) -> _Print | None:
        """Return bytes that only an equal value of the same type has, if they can be had."""
        kind = type(value)
        try:
            content = [value.__dict__, value.__pydantic_extra__] if kind in _MESSAGES else value
            return kind, ormsgpack.packb(content, option=_EXACT)
        except ormsgpack.MsgpackEncodeError:
            if not isinstance(self._serde, EncryptedSerializer):
                return None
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
    found = value.get("id") if isinstance(value, dict) else value.id if isinstance(value, BaseMessage) else None
    return found if isinstance(found, str) and found.isprintable() else None

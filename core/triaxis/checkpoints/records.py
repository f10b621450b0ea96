"""What goes into and comes out of the checkpoint store."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple, Self

from triaxis.errors import TriaxisError

DIGEST_BYTES = 16


class Address(NamedTuple):
    """Where a checkpoint is. Within a namespace, later checkpoints have greater ids."""

    thread: str
    namespace: str
    id: str


class Blob(NamedTuple):
    """A serialized value, which a thread stores once however often it occurs. Make one with `Blob.of`."""

    digest: bytes
    kind: str
    data: bytes
    message_id: str | None
    height: int

    @classmethod
    def of(cls, kind: str, data: bytes, *, message_id: str | None = None, height: int = 0) -> Self:
        """Name bytes by their content.

        Args:
            kind: The caller's name for the format.
            data: The bytes to store. Only they are hashed, so the digest of encrypted bytes gives nothing away.
            message_id: The id of the message that the bytes hold, by which erasure finds them.
            height: Above 0 only for the store's own blobs, which list other blobs.
        """
        digest = sha256(ascii((kind, message_id, height)).encode())
        digest.update(data)
        return cls(digest.digest()[:DIGEST_BYTES], kind, bytes(data), message_id, height)


class Group(NamedTuple):
    """Values in order, under a kind that the caller names. Groups share storage for the stretches they have alike."""

    kind: str
    items: "Sequence[Value]"


Value = Blob | Group


class Pointer(NamedTuple):
    """The first `head` entries of a transcript, which is a list that only grows."""

    transcript: str
    head: int


class Append(NamedTuple):
    """Entries that a checkpoint adds after the first `base` of a transcript, which may start as a `fork` of another."""

    transcript: str
    base: int
    entries: Sequence[Blob] = ()
    fork: Pointer | None = None

    @property
    def pointer(self) -> Pointer:
        """Where the transcript stands afterwards."""
        return Pointer(self.transcript, self.base + len(self.entries))


class Write(NamedTuple):
    """A task's output to a channel. Writes sort in the order in which they apply.

    The first write at a task's position stays, except at a negative position, where the last one does.
    """

    path: str
    task: str
    position: int
    channel: str
    value: Value


class Saved(NamedTuple):
    """A stored checkpoint, with the writes made after it."""

    address: Address
    parent: str | None
    body: bytes
    metadata: bytes
    values: Mapping[str, Value | Pointer]
    writes: Sequence[Write]


class History(NamedTuple):
    """A channel's value at the nearest ancestor that has one, and the writes since, oldest first."""

    seed: Value | Pointer | None
    writes: Sequence[Write]


class AppendConflictError(TriaxisError):
    """Another run appended to the transcript first. Nothing was stored; fork the transcript and try again."""

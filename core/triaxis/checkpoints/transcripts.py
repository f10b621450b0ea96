"""Transcripts: lists that only grow, which checkpoints point into. A fork shares the blobs of its source."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from sqlalchemy import bindparam, select

from triaxis.checkpoints.blobs import ThreadBlobs
from triaxis.checkpoints.channels import Channels, channels_at
from triaxis.checkpoints.records import Address, Append, AppendConflictError, Blob, Group, Pointer
from triaxis.checkpoints.statements import Upsert
from triaxis.errors import InvalidInputError
from triaxis.ledger.schema.checkpoints import transcripts

_FIND = select(transcripts).where(*(column == bindparam(column.name) for column in transcripts.primary_key))
_SAVE = Upsert(transcripts, replace=True)


class Transcript(NamedTuple):
    """All of a transcript's entries, and where it branched off another."""

    entries: Sequence[Blob]
    fork: Pointer | None


def load_transcript(thread: ThreadBlobs, namespace: str, name: str) -> Transcript | None:
    """Return a transcript, if the namespace has it."""
    row = thread.connection.execute(_FIND, {"thread": thread.key, "namespace": namespace, "id": name}).first()
    if row is None:
        return None
    entries = cast("Sequence[Blob]", cast("Group", thread.load([row.digest])[0]).items)
    return Transcript(entries, None if row.fork_id is None else Pointer(row.fork_id, row.fork_head))


def save_transcript(thread: ThreadBlobs, namespace: str, name: str, transcript: Transcript) -> None:
    """Store a transcript in place of any of the same name."""
    [digest] = thread.save([Group("transcript", transcript.entries)])
    fork_id, fork_head = transcript.fork or (None, None)
    place = {"thread": thread.key, "namespace": namespace, "id": name}
    _SAVE.run(thread.connection, [{**place, "fork_id": fork_id, "fork_head": fork_head, "digest": digest}])


def apply_appends(
    thread: ThreadBlobs, address: Address, parent: str | None, changes: Mapping[str, Append | Pointer]
) -> None:
    """Check a new checkpoint's appends and carried pointers against its parent, and store the entries."""
    namespace = address.namespace
    if (stored := channels_at(thread, namespace, address.id)) is not None:
        _check_retry(thread, namespace, stored, changes)
        return
    if len({change.transcript for change in changes.values()}) < len(changes):
        raise InvalidInputError("A checkpoint names one transcript on two channels.")
    before = channels_at(thread, namespace, parent) or {}
    heads = dict(held for name in changes if isinstance(held := before.get(name), Pointer))
    for change in changes.values():
        found = load_transcript(thread, namespace, change.transcript)
        if isinstance(change, Pointer):
            _require(found is not None and 0 <= change.head <= len(found.entries), change, "has no such entries")
            continue
        start = _continue(found, change, heads) if found else _begin(thread, namespace, change, heads)
        if change.entries or not found:
            grown = Transcript([*start.entries, *change.entries], start.fork)
            save_transcript(thread, namespace, change.transcript, grown)


def _continue(found: Transcript, append: Append, heads: Mapping[str, int]) -> Transcript:
    _require(append.fork in (None, found.fork), append, "was forked elsewhere")
    _require(heads.get(append.transcript) == append.base, append, "does not continue from the parent checkpoint")
    if append.entries and len(found.entries) > append.base:
        raise AppendConflictError(f"Transcript {append.transcript} already has entries after {append.base}.")
    return found


def _begin(thread: ThreadBlobs, namespace: str, append: Append, heads: Mapping[str, int]) -> Transcript:
    fork = append.fork
    _require(append.base == (fork.head if fork else 0), append, "must begin at its fork, or at 0")
    if fork is None:
        return Transcript((), None)
    source = load_transcript(thread, namespace, fork.transcript)
    if source is None or not 0 <= fork.head <= heads.get(fork.transcript, -1):
        raise InvalidInputError(f"Transcript {append.transcript} forks from entries that the parent checkpoint lacks.")
    return Transcript(source.entries[: fork.head], fork)


def _check_retry(
    thread: ThreadBlobs, namespace: str, stored: Channels, changes: Mapping[str, Append | Pointer]
) -> None:
    for name, change in changes.items():
        append = change if isinstance(change, Append) else Append(*change)
        _require(stored.get(name) == append.pointer, append, "differs from the stored checkpoint's")
        found = load_transcript(thread, namespace, append.transcript)
        kept = found.entries[append.base : append.pointer.head] if found else ()
        if [entry.message_id for entry in kept] != [entry.message_id for entry in append.entries]:
            raise AppendConflictError(f"Transcript {append.transcript} holds other messages after {append.base}.")


def _require(holds: bool, change: Append | Pointer, problem: str) -> None:
    if not holds:
        raise InvalidInputError(f"Transcript {change.transcript} {problem}.")

"""The checkpoint store's public face."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select, tuple_

from triaxis.checkpoints.blanking import Copies
from triaxis.checkpoints.blobs import ThreadBlobs
from triaxis.checkpoints.channels import (
    Channels,
    load_histories,
    load_values,
    load_writes,
    pack_channels,
    unpack_channels,
)
from triaxis.checkpoints.erasure import Cipher, ErasedThreads, ThreadEraser
from triaxis.checkpoints.records import Address, Append, Blob, Group, History, Pointer, Saved, Value, Write
from triaxis.checkpoints.removal import NOT_LATEST
from triaxis.checkpoints.statements import Query, Upsert
from triaxis.checkpoints.threads import Threads
from triaxis.checkpoints.transcripts import apply_appends, load_transcript
from triaxis.ledger.database import Database, in_chunks
from triaxis.ledger.schema.checkpoints import checkpoints, threads, writes

_PAGE = 200
_IN_NAMESPACE = select(checkpoints).where(
    checkpoints.c.thread == bindparam("thread"),
    checkpoints.c.namespace == bindparam("namespace"),
    ~checkpoints.c.deleted,
)
_BY_ID = Query(_IN_NAMESPACE.where(checkpoints.c.id == bindparam("id")))
_LATEST = Query(_IN_NAMESPACE.order_by(checkpoints.c.id.desc()).limit(1))
_SAVE = Upsert(checkpoints, replace=True)
_ADD_WRITES, _REPLACE_WRITES = Upsert(writes, replace=False), Upsert(writes, replace=True)
_WITH_THREADS = checkpoints.join(threads, threads.c.key == checkpoints.c.thread)
_THREAD_NAMES = select(threads.c.name).select_from(_WITH_THREADS).distinct().order_by(threads.c.name)


class Checkpoints:
    """Threads of checkpoints. Safe to share between threads and processes; each change is one durable transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = Threads(database)
        self._ciphers: dict[int, Cipher] = {}

    def put(
        self,
        address: Address,
        *,
        body: bytes,
        metadata: bytes,
        values: Mapping[str, Value | Append | Pointer],
        replayed: Collection[str] = (),
        parent: str | None = None,
        run_id: str | None = None,
        user_id: str | None = None,
    ) -> None:
        """Store a checkpoint, in place of any at the same address.

        Args:
            address: Where to store it.
            body: All of the checkpoint but its values.
            metadata: What `scan` gives, to choose checkpoints by.
            values: Each channel's value, its addition to a transcript, or its unchanged place in one.
            replayed: Channels without a value that are rebuilt from `histories`. Deletions keep what they need.
            parent: The id of the checkpoint that this one follows.
            run_id: The run, for `delete_runs`.
            user_id: The owner, for `threads_of`.

        Raises:
            AppendConflictError: Another run appended to a transcript first.
            InvalidInputError: An append does not follow from the parent checkpoint.
        """
        plain = {name: value for name, value in values.items() if isinstance(value, Blob | Group)}
        changes = {name: value for name, value in values.items() if isinstance(value, Append | Pointer)}
        channels: Channels = dict.fromkeys([*values, *replayed])
        channels.update({name: c.pointer if isinstance(c, Append) else c for name, c in changes.items()})
        with self._threads.write(address.thread) as thread:
            if changes:
                apply_appends(thread, address, parent, changes)
            channels.update(zip(plain, thread.save(plain.values()), strict=True))
            row = {
                "thread": thread.key,
                "namespace": address.namespace,
                "id": address.id,
                "parent": parent,
                "run_id": run_id,
                "user_id": user_id,
                "deleted": False,
                "channels": pack_channels(channels),
                "metadata": metadata,
                "body": body,
            }
            _SAVE.run(thread.connection, [row])

    def put_writes(self, address: Address, outputs: Sequence[Write]) -> None:
        """Store tasks' writes after a checkpoint, which may itself arrive later."""
        with self._threads.write(address.thread) as thread:
            place = {"thread": thread.key, "namespace": address.namespace, "checkpoint": address.id}
            rows: list[dict[str, Any]] = [
                place | {"task": w.task, "position": w.position, "path": w.path, "channel": w.channel, "digest": digest}
                for w, digest in zip(outputs, thread.save(w.value for w in outputs), strict=True)
            ]
            _ADD_WRITES.run(thread.connection, [row for row in rows if row["position"] >= 0])
            _REPLACE_WRITES.run(thread.connection, [row for row in rows if row["position"] < 0])

    def get(self, thread: str, namespace: str, checkpoint: str | None = None) -> Saved | None:
        """Return a checkpoint, by default the namespace's latest."""
        with self._threads.read(thread) as found:
            if found is None or (row := _find(found, namespace, checkpoint)) is None:
                return None
            values, pending = load_values(found, unpack_channels(row.channels)), load_writes(found, namespace, row.id)
            return Saved(Address(thread, namespace, row.id), row.parent, row.body, row.metadata, values, pending)

    def scan(
        self,
        *,
        thread: str | None = None,
        namespace: str | None = None,
        checkpoint: str | None = None,
        before: str | None = None,
    ) -> Iterator[tuple[Address, bytes]]:
        """Yield checkpoints' addresses and metadata, newest first. No connection is held between items."""
        order = (checkpoints.c.id, checkpoints.c.thread, checkpoints.c.namespace)
        wanted = {threads.c.name: thread, checkpoints.c.namespace: namespace, checkpoints.c.id: checkpoint}
        query = select(*order, threads.c.name, checkpoints.c.metadata).select_from(_WITH_THREADS)
        query = query.where(~checkpoints.c.deleted, *(c == value for c, value in wanted.items() if value is not None))
        query = query.order_by(*(column.desc() for column in order)).limit(_PAGE)
        page = query if before is None else query.where(checkpoints.c.id < before)
        while True:
            with self._database.read() as connection:
                rows = connection.execute(page).all()
            yield from ((Address(row.name, row.namespace, row.id), row.metadata) for row in rows)
            if len(rows) < _PAGE:
                return
            page = query.where(checkpoints.c.id <= rows[-1].id, tuple_(*order) < tuple_(*rows[-1][:3]))

    def histories(
        self, thread: str, namespace: str, checkpoint: str | None, channels: Collection[str]
    ) -> Mapping[str, History]:
        """Return what rebuilds each channel at a checkpoint (the latest if `None`), from its ancestors alone."""
        with self._threads.read(thread) as found:
            if found is None or (row := _find(found, namespace, checkpoint)) is None:
                return dict.fromkeys(channels, History(None, ()))
            return load_histories(found, namespace, row.parent, channels)

    def transcript(self, thread: str, namespace: str, name: str) -> Sequence[Blob]:
        """Return all of a transcript's entries; none if there is no such transcript."""
        with self._threads.read(thread) as found:
            transcript = found and load_transcript(found, namespace, name)
            return transcript.entries if transcript else ()

    def threads_of(self, user_id: str) -> list[str]:
        """Return the threads in which a user owns a checkpoint."""
        with self._database.read() as connection:
            return list(connection.scalars(_THREAD_NAMES.where(checkpoints.c.user_id == user_id)))

    def copy_thread(self, source: str, target: str) -> None:
        """Copy a thread whole. Checkpoints keep their ids, runs and owners.

        Raises:
            InvalidInputError: The target is not empty.
        """
        self._threads.copy(source, target)

    def delete_threads(self, names: Iterable[str]) -> None:
        """Delete threads whole."""
        self._remove(names, None)

    def keep_latest(self, names: Iterable[str]) -> None:
        """Delete all but the latest checkpoint in each of the threads' namespaces."""
        self._remove(names, NOT_LATEST)

    def delete_runs(self, run_ids: Sequence[str]) -> None:
        """Delete the runs' checkpoints and their writes, in every thread."""
        with self._database.write() as connection:
            for chunk in in_chunks(run_ids):
                of_runs = checkpoints.c.run_id.in_(chunk)
                for name in connection.scalars(_THREAD_NAMES.where(of_runs)).all():
                    self._threads.remove(connection, name, of_runs)

    def unlock(self, cipher: Cipher) -> None:
        """Let erasures in this process look inside the values that a cipher encrypts."""
        self._ciphers[id(cipher)] = cipher

    def erase(
        self,
        connection: Connection,
        user_id: str,
        copies: Copies,
        *,
        sessions: Collection[str],
        whole: Collection[str] | None,
    ) -> ErasedThreads:
        """Do this store's part of `Memory.forget`, in its transaction.

        Args:
            connection: The transaction.
            user_id: Whose threads to change.
            copies: The messages to blank.
            sessions: Names under which an unowned thread counts as the user's.
            whole: The threads to delete, or `None` for all of the user's.
        """
        return ThreadEraser(connection, self._threads, self._ciphers.values(), user_id).erase(copies, sessions, whole)

    def after_fork(self) -> None:
        """In a child, start a new cache, since another of the parent's threads may have been changing this one."""
        self._threads = Threads(self._database)

    def _remove(self, names: Iterable[str], unwanted: ColumnElement[bool] | None) -> None:
        with self._database.write() as connection:
            for name in sorted(names):
                self._threads.remove(connection, name, unwanted)


def _find(thread: ThreadBlobs, namespace: str, checkpoint: str | None) -> Any:
    place = {"thread": thread.key, "namespace": namespace, "id": checkpoint}
    return (_LATEST if checkpoint is None else _BY_ID).first(thread.connection, place)

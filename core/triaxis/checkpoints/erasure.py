"""Erasing a user's threads, or the copies of messages in them, within the erasure's transaction."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import orjson
from sqlalchemy import Connection, select, update

from triaxis.checkpoints.blanking import READABLE, Blanker, Copies
from triaxis.checkpoints.removal import NOT_LATEST
from triaxis.checkpoints.threads import Threads
from triaxis.erasure import ERASED
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.checkpoints import blobs, checkpoints, threads
from triaxis.model.axes import Role


class Cipher(Protocol):
    """What encrypts a serializer's values. An encrypted value's kind is `format+name`."""

    def encrypt(self, plaintext: bytes) -> tuple[str, bytes]:
        """Return the cipher's name and the encrypted bytes."""

    def decrypt(self, ciphername: str, ciphertext: bytes) -> bytes:
        """Return the plain bytes, or raise if they are not this cipher's."""


@dataclass
class ErasedThreads:
    """The names of the threads that an erasure changed."""

    deleted: list[str] = field(default_factory=list)
    blanked: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Those with values in which no copy could be looked for."""


class ThreadEraser:
    """Works on the threads of one user."""

    def __init__(self, connection: Connection, opener: Threads, ciphers: Iterable[Cipher], user_id: str) -> None:
        self._connection = connection
        self._opener = opener
        self._ciphers = list(ciphers)
        self._user_id = user_id

    def erase(self, copies: Copies, sessions: Collection[str], whole: Collection[str] | None) -> ErasedThreads:
        """Delete the threads in `whole`, or all if it is `None`, and blank the copies in the others."""
        done = ErasedThreads()
        for name, key in sorted(self._find(sessions).items()):
            if self._opener.hold(self._connection, name) != key:
                continue  # It was deleted meanwhile.
            if whole is None or name in whole:
                done.deleted.append(name)
                is_shared = bool(self._owners(key) - {self._user_id})
                self._opener.remove(
                    self._connection, name, checkpoints.c.user_id == self._user_id if is_shared else None
                )
            if copies:
                self._blank(name, key, copies.in_thread(name), done)
        return done

    def _find(self, sessions: Collection[str]) -> dict[str, int]:
        """Return the threads that the user has checkpoints in, and the unowned ones named as these sessions."""
        named = select(threads.c.name, threads.c.key)
        owned = select(checkpoints.c.thread).where(checkpoints.c.user_id == self._user_id)
        found = {row.name: row.key for row in self._connection.execute(named.where(threads.c.key.in_(owned)))}
        for chunk in in_chunks([session for session in sessions if session not in found]):
            rows = self._connection.execute(named.where(threads.c.name.in_(chunk))).all()
            found.update({name: key for name, key in rows if not self._owners(key)})
        return found

    def _owners(self, key: int) -> set[str]:
        users = select(checkpoints.c.user_id).where(checkpoints.c.thread == key).distinct()
        return set(self._connection.scalars(users)) - {None}

    def _blank(self, name: str, key: int, blanker: Blanker, done: ErasedThreads) -> None:
        rows = self._connection.execute(select(blobs).where(blobs.c.thread == key, blobs.c.height == 0)).all()
        opened = [(row, self._open(row.kind, row.data)) for row in rows]
        suspects = [(row, value) for row, value in opened if value and _is_suspect(row.message_id, value, blanker)]
        for _, value in suspects:
            blanker.study(value.kind, value.data)
        changes = {
            row.digest: value.sealed(data)
            for row, value in suspects
            if (data := blanker.blank(value.kind, value.data)) != value.data
        }
        sealed = [row for row, value in opened if value is None and row.message_id in blanker.roles]
        changes |= {row.digest: _stand_in(row.message_id, blanker.roles[row.message_id]) for row in sealed}
        for digest, (kind, data) in changes.items():
            self._connection.execute(
                update(blobs).where(blobs.c.thread == key, blobs.c.digest == digest).values(kind=kind, data=data)
            )
        if sealed:
            # Input is saved before it has an id, and only earlier checkpoints hold it in that form.
            self._opener.remove(self._connection, name, NOT_LATEST)
        if any(value is None for _, value in opened):
            done.unread.append(name)
        if changes:
            self._opener.restamp(self._connection, name)
            done.blanked.append(name)

    def _open(self, kind: str, data: bytes) -> "_Opened | None":
        inner, _, cipher_name = kind.partition("+")
        if inner not in READABLE:
            return None
        if not cipher_name:
            return _Opened(inner, data, None)
        for cipher in self._ciphers:
            try:
                return _Opened(inner, cipher.decrypt(cipher_name, data), cipher)
            except Exception:  # Each cipher has its own way to refuse another's bytes.
                continue
        return None


@dataclass
class _Opened:
    kind: str
    data: bytes
    cipher: Cipher | None

    def sealed(self, data: bytes) -> tuple[str, bytes]:
        """Return the kind and the bytes to store in this value's place."""
        if self.cipher is None:
            return self.kind, data
        name, encrypted = self.cipher.encrypt(data)
        return f"{self.kind}+{name}", encrypted


def _is_suspect(message_id: str | None, value: _Opened, blanker: Blanker) -> bool:
    return message_id in blanker.roles or blanker.may_be_in(value.data)


def _stand_in(message_id: str, role: str) -> tuple[str, bytes]:
    # A tool's result cannot stand without the id of its call, which is encrypted with it.
    speaker = role if role in (Role.USER, Role.SYSTEM) else Role.ASSISTANT
    return "json", orjson.dumps({"role": speaker, "content": ERASED, "id": message_id})

"""Reading the archive of messages, to tell new ones from those already stored."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.memories import messages

UNIQUE_ID_CHARS = 20
"""Shorter ids, such as "1" or "msg-12", recur by chance in unrelated conversations."""


class Archived(NamedTuple):
    """What identifies an archived message."""

    number: int
    session: str
    id: str
    digest: bytes
    from_history: bool
    expires: int | None


_OWN = select(*(messages.c[name] for name in Archived._fields)).where(messages.c.owner == bindparam("owner"))
_OWN_WITH_IDS = _OWN.where(messages.c.id.in_(bindparam("ids")))
_IN_SESSION = _OWN.where(messages.c.session == bindparam("session")).order_by(messages.c.number)


def latest_revisions(connection: Connection, owner: int, ids: Sequence[str]) -> dict[tuple[str, str], Archived]:
    """Return the newest revision of each of the owner's messages with these ids, by (session, id)."""
    rows = (
        row for chunk in in_chunks(ids) for row in connection.execute(_OWN_WITH_IDS, {"owner": owner, "ids": chunk})
    )
    return {(message.session, message.id): message for message in sorted(map(Archived._make, rows))}


def session_messages(connection: Connection, owner: int, session: str) -> list[Archived]:
    """Return a session's messages in order, each revised one at its first place with its newest content."""
    rows = connection.execute(_IN_SESSION, {"owner": owner, "session": session}).all()
    return list({row.id: Archived._make(row) for row in rows}.values())


def held_by_anyone(connection: Connection, ids: Sequence[str]) -> set[tuple[str, bytes]]:
    """Return the (id, digest) of every archived message with one of these ids. No content crosses owners."""
    query = select(messages.c.id, messages.c.digest)
    return {
        (row.id, row.digest)
        for chunk in in_chunks(ids)
        for row in connection.execute(query.where(messages.c.id.in_(chunk)))
    }


def said_by_others(connection: Connection, owner: int, session: str, digests: Sequence[bytes]) -> set[bytes]:
    """Return those digests that other owners archived under the same session id."""
    query = select(messages.c.digest).where(messages.c.session == session, messages.c.owner != owner).distinct()
    return {
        digest
        for chunk in in_chunks(digests)
        for digest in connection.scalars(query.where(messages.c.digest.in_(chunk)))
    }

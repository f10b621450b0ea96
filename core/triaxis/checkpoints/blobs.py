"""One thread's values, stored as trees of blobs that are named by their content.

A group's digests are cut into short rows, each row is a blob, and so on up to one root. Where the cuts fall depends
on the digests alone, so an append, an edit or a trim adds only the few rows on the way from the change to the root.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from sqlalchemy import Connection, bindparam, delete, select

from triaxis.checkpoints.records import DIGEST_BYTES, Blob, Group, Value
from triaxis.checkpoints.statements import Upsert
from triaxis.errors import StorageError
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.checkpoints import blobs

_CUT_BELOW = 256 // 8  # one digest in eight ends a row
_LONGEST_ROW = 32
_OVERHEAD_BYTES = 300  # of a blob in memory

_WANTED = (blobs.c.thread == bindparam("thread")) & blobs.c.digest.in_(bindparam("digests", expanding=True))
_FETCH = select(*(blobs.c[name] for name in Blob._fields)).where(_WANTED)
_ADD = Upsert(blobs, replace=False)


@dataclass
class Known:
    """Blobs that are in the ledger for as long as their thread keeps its stamp.

    A row is known only once all that is under it is, so long groups are saved and loaded by the row, not by the item.
    """

    blobs: dict[bytes, Blob] = field(default_factory=dict)
    children: dict[bytes, list[Blob]] = field(default_factory=dict)
    full_rows: dict[bytes, Blob] = field(default_factory=dict)  # by their first child's digest
    size: int = _OVERHEAD_BYTES

    def learn(self, found: dict[bytes, Blob]) -> None:
        """Add committed blobs, among which are all that their rows list and that were not known."""
        self.blobs.update(found)
        self.size += sum(len(blob.data) + _OVERHEAD_BYTES for blob in found.values())
        for row in (blob for blob in found.values() if blob.height):
            self.children[row.digest] = children = [self.blobs[digest] for digest in _split(row.data)]
            if children and _ends_row(children[-1], len(children)):
                self.full_rows[children[0].digest] = row


class ThreadBlobs:
    """A thread's blobs within one transaction. `found` holds those it met that were not known before."""

    def __init__(self, connection: Connection, key: int, known: Known) -> None:
        self.connection = connection
        self.key = key
        self.found: dict[bytes, Blob] = {}
        self._known = known

    def save(self, values: Iterable[Value]) -> list[bytes]:
        """Store what the thread lacks of the values, and return their digests."""
        met: list[Blob] = []
        tops = self._plant(values, met)
        if new := {blob.digest: blob for blob in (*met, *tops) if blob.digest not in self._known.blobs}:
            rows = [{"thread": self.key, **blob._asdict()} for blob in new.values()]
            if _ADD.run(self.connection, rows) == len(rows):
                self.found.update(new)
            else:  # The ledger has the last word on a blob that it held already: it may have been erased.
                self._fetch(new)
        return [blob.digest for blob in tops]

    def load(self, digests: Collection[bytes]) -> list[Value]:
        """Return the values with these digests."""
        level = digests
        while unknown := {digest for digest in level if digest not in self._known.blobs and digest not in self.found}:
            self._fetch(unknown)
            level = [child for digest in unknown if (row := self.found[digest]).height for child in _split(row.data)]
        return [self._assemble(self._get(digest)) for digest in digests]

    def keep_only(self, roots: Iterable[bytes]) -> None:
        """Delete every blob that the roots do not lead to."""
        mine = blobs.c.thread == self.key
        rows = self.connection.execute(select(blobs.c.digest, blobs.c.data).where(mine, blobs.c.height > 0))
        branches = {row.digest: row.data for row in rows}
        unreached = set(self.connection.scalars(select(blobs.c.digest).where(mine)))
        level = set(roots)
        while level:
            unreached -= level
            level = {child for digest in level for child in _split(branches.get(digest, b""))} & unreached
        for chunk in in_chunks(list(unreached)):
            self.connection.execute(delete(blobs).where(_WANTED), {"thread": self.key, "digests": chunk})

    def _plant(self, values: Iterable[Value], met: list[Blob]) -> list[Blob]:
        """Return each value's top blob, and add to `met` the blobs below them that may be new."""
        return [value if isinstance(value, Blob) else self._root(value, met) for value in values]

    def _root(self, group: Group, met: list[Blob]) -> Blob:
        level, height = self._plant(group.items, met), 1
        while len(level := list(self._rows(group.kind, height, level, met))) > 1:
            height += 1
        return level[0] if level else Blob.of(group.kind, b"", height=1)

    def _rows(self, kind: str, height: int, level: list[Blob], met: list[Blob]) -> Iterator[Blob]:
        start = 0
        while start < len(level):
            row = self._known.full_rows.get(level[start].digest)
            children = self._known.children[row.digest] if row and (row.kind, row.height) == (kind, height) else None
            if row is None or children is None or level[start : start + len(children)] != children:
                children = _first_row(level[start : start + _LONGEST_ROW])
                row = Blob.of(kind, b"".join([child.digest for child in children]), height=height)
                met += children
            start += len(children)
            yield row

    def _fetch(self, digests: Iterable[bytes]) -> None:
        for chunk in in_chunks(list(digests)):
            rows = self.connection.execute(_FETCH, {"thread": self.key, "digests": chunk}).all()
            if len(rows) < len(chunk):
                raise StorageError("A checkpoint refers to a value that is missing from the store.")
            self.found.update({row.digest: Blob(*row) for row in rows})

    def _get(self, digest: bytes) -> Blob:
        return self._known.blobs.get(digest) or self.found[digest]

    def _children(self, row: Blob) -> list[Blob]:
        return self._known.children.get(row.digest) or [self._get(digest) for digest in _split(row.data)]

    def _assemble(self, top: Blob) -> Value:
        if not top.height:
            return top
        level = [top]
        for _ in range(top.height):
            level = list(chain.from_iterable(map(self._children, level)))
        return Group(top.kind, [self._assemble(blob) if blob.height else blob for blob in level])


def _split(row: bytes) -> list[bytes]:
    return [row[start : start + DIGEST_BYTES] for start in range(0, len(row), DIGEST_BYTES)]


def _first_row(level: list[Blob]) -> list[Blob]:
    return next((level[:length] for length, blob in enumerate(level, 1) if _ends_row(blob, length)), level)


def _ends_row(blob: Blob, length: int) -> bool:
    """No row ends at its first blob, so that each level is shorter than the one below."""
    return length == _LONGEST_ROW or (length > 1 and blob.digest[0] < _CUT_BELOW)

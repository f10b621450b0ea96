"""One thread's values, stored as trees of blobs that are named by their content.

A group's digests are cut into short rows, each row is a blob, and so on up to one root. Where the cuts fall depends
on the digests alone, so an append, an edit or a trim adds only the few rows on the way from the change to the root.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, delete, select

from triaxis.checkpoints.records import DIGEST_BYTES, Blob, Group, Value
from triaxis.checkpoints.statements import insert_new
from triaxis.errors import StorageError
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.checkpoints import blobs

_CUT_BELOW = 256 // 8  # one digest in eight ends a row
_LONGEST_ROW = 32
_OVERHEAD_BYTES = 300  # of a blob in memory

_WANTED = (blobs.c.thread == bindparam("thread")) & blobs.c.digest.in_(bindparam("digests", expanding=True))
_FETCH = select(*(blobs.c[name] for name in Blob._fields)).where(_WANTED)


@dataclass
class Known:
    """Blobs that are in the ledger for as long as their thread keeps its stamp."""

    blobs: dict[bytes, Blob] = field(default_factory=dict)
    size: int = _OVERHEAD_BYTES

    def learn(self, found: dict[bytes, Blob]) -> None:
        """Add blobs that are known to be committed."""
        self.blobs.update(found)
        self.size += sum(len(blob.data) + _OVERHEAD_BYTES for blob in found.values())


class ThreadBlobs:
    """A thread's blobs within one transaction. `found` holds those it met that were not known before."""

    def __init__(self, connection: Connection, key: int, known: Known) -> None:
        self.connection = connection
        self.key = key
        self.found: dict[bytes, Blob] = {}
        self._known = known.blobs

    def save(self, values: Iterable[Value]) -> list[bytes]:
        """Store what the thread lacks of the values, and return their digests."""
        new: dict[bytes, Blob] = {}
        digests = self._plant(values, new)
        if new:
            rows = [{"thread": self.key, **blob._asdict()} for blob in new.values()]
            if self.connection.execute(insert_new(self.connection.dialect.name, blobs), rows).rowcount == len(rows):
                self.found.update(new)
            else:  # The ledger has the last word on a blob that it held already: it may have been erased.
                self._fetch(list(new))
        return digests

    def load(self, digests: Collection[bytes]) -> list[Value]:
        """Return the values with these digests."""
        level = set(digests)
        while level:
            self._fetch(list(level.difference(self._known).difference(self.found)))
            level = {digest for blob in self._get(level) if blob.height for digest in _split(blob.data)}
        return [self._assemble(blob) for blob in self._get(digests)]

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

    def _plant(self, values: Iterable[Value], new: dict[bytes, Blob]) -> list[bytes]:
        tops = [value if isinstance(value, Blob) else self._root(value, new) for value in values]
        known = self._known
        new.update({blob.digest: blob for blob in tops if blob.digest not in known})
        return [blob.digest for blob in tops]

    def _root(self, group: Group, new: dict[bytes, Blob]) -> Blob:
        digests, height = self._plant(group.items, new), 1
        while len(rows := [Blob.of(group.kind, b"".join(row), height=height) for row in _cut(digests)]) > 1:
            digests, height = self._plant(rows, new), height + 1
        return rows[0]

    def _fetch(self, digests: Sequence[bytes]) -> None:
        for chunk in in_chunks(digests):
            rows = self.connection.execute(_FETCH, {"thread": self.key, "digests": chunk}).all()
            if len(rows) < len(chunk):
                raise StorageError("A checkpoint refers to a value that is missing from the store.")
            self.found.update({row.digest: Blob(*row) for row in rows})

    def _get(self, digests: Iterable[bytes]) -> list[Blob]:
        known, found = self._known, self.found
        return [known.get(digest) or found[digest] for digest in digests]

    def _assemble(self, top: Blob) -> Value:
        if not top.height:
            return top
        level = [top]
        for _ in range(top.height):
            level = self._get(_split(b"".join([row.data for row in level])))
        return Group(top.kind, [self._assemble(blob) if blob.height else blob for blob in level])


def _split(row: bytes) -> list[bytes]:
    return [row[start : start + DIGEST_BYTES] for start in range(0, len(row), DIGEST_BYTES)]


def _cut(digests: list[bytes]) -> Iterator[list[bytes]]:
    """Yield rows of at least two digests, but for the last, so that each level is shorter than the one below."""
    start = 0
    for end, digest in enumerate(digests[:-1], 1):
        if (digest[0] < _CUT_BELOW and end - start > 1) or end - start == _LONGEST_ROW:
            yield digests[start:end]
            start = end
    yield digests[start:]

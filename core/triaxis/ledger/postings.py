"""The persisted term index, which serves keyword search for users who are not in the cache."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, select

from triaxis.ledger.rows import MemoryRow
from triaxis.ledger.schema.memories import postings
from triaxis.ledger.writer import Writer

Posting = tuple[str, int, int, int]
"""A term, the number of a memory that holds it, how often it does, and that memory's length."""

_FIELDS = ("term", "number", "count", "length")
_POSTINGS = select(*(postings.c[name] for name in _FIELDS)).where(
    postings.c.owner == bindparam("owner"), postings.c.term.in_(bindparam("terms"))
)


def postings_of(rows: Iterable[MemoryRow]) -> list[Posting]:
    """Return the postings that index these memories."""
    return [(term, row.number, count, row.length) for row in rows for term, count in Counter(row.terms.split()).items()]


def write_postings(writer: Writer, entries: Iterable[Posting]) -> None:
    """Store postings."""
    writer.insert_rows(postings, _FIELDS, entries)


def read_postings(connection: Connection, owner: int, terms: Sequence[str]) -> list[Posting]:
    """Return the stored postings of some terms."""
    return [tuple(row) for row in connection.execute(_POSTINGS, {"owner": owner, "terms": terms}).all()]

"""The change log, and the queue of background work that follows it."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

changes = Table(
    "changes",
    metadata,
    owner_column(),
    number_column("sequence"),
    Column("kind", Text, nullable=False),
    Column("number", BigInteger, nullable=False),  # of the memory that changed
    sqlite_with_rowid=False,
)

# One job for each owner keeps an owner's work in order and the queue bounded.
jobs = Table(
    "jobs",
    metadata,
    owner_column(),
    Column("due_at", BigInteger),  # null when there is nothing to do
    Column("holder", Text),
    Column("held_until", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Index(None, "due_at"),
)

# How far each step has read an owner's changes.
cursors = Table(
    "cursors",
    metadata,
    owner_column(),
    Column("step", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

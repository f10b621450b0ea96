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
    Column("requests", BigInteger, nullable=False, default=0),  # counts calls for work, so none is lost during a turn
    Column("holder", Text),
    Column("held_until", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False),  # this and the error sum up the owner's holdups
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

# Work that a turn had to leave: a step that failed or could not run in that process, or a change that breaks a step.
holdups = Table(
    "holdups",
    metadata,
    owner_column(),
    Column("step", Text, primary_key=True),
    number_column("sequence"),  # of the one change, or 0 for all that the step has yet to read
    Column("since", BigInteger, nullable=False),
    Column("retry_at", BigInteger),  # null while it is set aside
    Column("attempts", Integer, nullable=False),
    Column("faults", Integer, nullable=False),  # the attempts that no outage explains
    Column("error", Text),  # null if it only waits for a process that can run the step
    Index(None, "sequence", "step", "retry_at"),
    sqlite_with_rowid=False,
)

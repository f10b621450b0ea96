"""The audit log: what was done to an owner's memories, in counts and never in their words."""

from sqlalchemy import BigInteger, Column, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

audit = Table(
    "audit",
    metadata,
    owner_column(),
    Column("action", Text, primary_key=True),
    number_column(),  # counts the owner's records of this action
    Column("at", BigInteger, nullable=False),
    Column("details", Text, nullable=False),  # JSON, in a shape that the action decides
    sqlite_with_rowid=False,
)

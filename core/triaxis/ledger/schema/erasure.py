"""What is kept of erased messages, so that a history that still holds one does not put it back."""

from sqlalchemy import Column, Index, LargeBinary, Table

from triaxis.ledger.schema.base import metadata, number_column, owner_column

tombstones = Table(
    "tombstones",
    metadata,
    owner_column(),
    number_column(),  # the message's, which keeps its place in the session
    Column("session", LargeBinary, nullable=False),  # a digest, as `id` is
    Column("id", LargeBinary, nullable=False),
    Column("mark", LargeBinary, nullable=False),  # 16 bits of the content's digest: too few to give the text away
    Index(None, "owner", "session"),
    Index(None, "owner", "id"),
    sqlite_with_rowid=False,
)

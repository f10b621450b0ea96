"""Tables for use, feedback and the log of recalls."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column, sparse_index

# A memory that was never served has no row.
usage = Table(
    "usage",
    metadata,
    owner_column(),
    number_column(),
    Column("served", Integer, nullable=False),
    Column("uses", Integer, nullable=False),  # servings far enough apart to count as practice
    Column("last_used", BigInteger, nullable=False),
    Column("helpful", Integer, nullable=False),
    Column("weight", Double, nullable=False),
    sqlite_with_rowid=False,
)

recalls = Table(
    "recalls",
    metadata,
    owner_column(),
    Column("id", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),  # the owner's, which places the recall among their messages
    Column("session", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("query", Text),  # held for a day at most, in case feedback calls for a reflection
    Column("query_mark", Integer, nullable=False),  # 16 bits, to tell the message that was the query from the next
    Column("hits", Text, nullable=False),  # JSON: for each hit's id, whether it was relevant
    Column("verdicts", Text, nullable=False),  # JSON: for each judged hit's id, the outcome and the step it caused
    Column("answered", Boolean, nullable=False),  # whether the user's next message has been read
    sparse_index("at", present="query"),
)

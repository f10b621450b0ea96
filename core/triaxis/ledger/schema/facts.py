"""Tables for facts. A claim is one statement in one message; the claims that say the same thing make a fact."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

claims = Table(
    "fact_claims",
    metadata,
    owner_column(),
    number_column(),  # of the memory that holds its text and scope
    Column("passage", BigInteger, nullable=False),
    Column("subject", Text, nullable=False),
    Column("slot", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("negated", Boolean, nullable=False),
    Column("past", Boolean, nullable=False),
    Column("change", Boolean, nullable=False),
    Column("topic", Text, nullable=False),
    Column("replaces", Text, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("identity", BigInteger, nullable=False),
    Column("overrules", BigInteger),
    Column("withdrawn_at", BigInteger),
    Column("dismissed", Boolean, nullable=False),
    # The rest is worked out from the claims; `triaxis.ledger.claims.Verdict` explains it.
    Column("fact", BigInteger, nullable=False),
    Column("ended_at", BigInteger),
    Column("ended_by", BigInteger),
    Column("ended_until", BigInteger, nullable=False),
    Column("closed_at", BigInteger, nullable=False),
    Column("closed_by", BigInteger, nullable=False),
    Index(None, "owner", "passage"),
    Index(None, "owner", "fact"),
    sqlite_with_rowid=False,
)

# Finds the few claims that a new one can bear on.
claim_keys = Table(
    "fact_keys",
    metadata,
    owner_column(),
    number_column("key"),
    number_column(),
    sqlite_with_rowid=False,
)

# The memories that use has brought into the profile.
promoted = Table("promoted", metadata, owner_column(), number_column(), sqlite_with_rowid=False)

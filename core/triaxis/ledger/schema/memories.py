"""The archive, the memories made from it, and what finds them."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

messages = Table(
    "messages",
    metadata,
    owner_column(),
    number_column(),
    Column("id", Text, nullable=False),
    Column("session", Text, nullable=False),  # "" for none, so that identity is a plain comparison
    Column("agent", Text),
    Column("role", Text, nullable=False),
    Column("speaker", Text),
    Column("digest", LargeBinary, nullable=False),
    Column("from_history", Boolean, nullable=False),  # only these can be abandoned by a later history
    Column("at", BigInteger, nullable=False),
    Column("utc_offset", Integer, nullable=False),
    Column("recorded_at", BigInteger, nullable=False),
    Column("expires", BigInteger),
    Column("metadata", Text),
    Column("text", Text, nullable=False),
    Index(None, "id", "owner"),  # with the session, a row could outgrow PostgreSQL's limit
    Index(None, "owner", "session", "number"),
    Index(None, "session", "digest"),
)

memories = Table(
    "memories",
    metadata,
    owner_column(),
    number_column(),
    Column("id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("layer", Text, nullable=False),
    Column("tense", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("role", Text, nullable=False),
    Column("speaker", Text),
    Column("session", Text, nullable=False),
    Column("agent", Text),
    Column("position", Integer),  # a passage's place in its session
    Column("at", BigInteger, nullable=False),
    Column("utc_offset", Integer, nullable=False),
    Column("valid_to", BigInteger),  # set when superseded
    Column("recorded_at", BigInteger, nullable=False),
    Column("event_start", BigInteger),
    Column("event_end", BigInteger),
    Column("expires", BigInteger),
    Column("traits", Integer, nullable=False),
    Column("length", Integer, nullable=False),  # in terms
    Column("confidence", Double, nullable=False),
    Column("importance", Double, nullable=False),
    Column("surprise", Double, nullable=False),
    Column("intensity", Double, nullable=False),
    Column("valence", Double, nullable=False),
    Column("pinned", Boolean, nullable=False),  # part of the profile, whatever the query
    Column("details", Text),  # JSON, in a shape that the kind decides
    Column("metadata", Text),
    Column("terms", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index(None, "owner", "id", unique=True),
    Index(None, "owner", "session", "position"),
    Index(None, "owner", "kind", "number"),
)

lineage = Table(
    "lineage",
    metadata,
    owner_column(),
    number_column("child"),
    Column("relation", Text, primary_key=True),
    number_column("parent"),
    Index(None, "owner", "parent"),
    sqlite_with_rowid=False,
)

vectors = Table(
    "vectors",
    metadata,
    owner_column(),
    number_column(),
    Column("vector", LargeBinary, nullable=False),  # little-endian float32, of length one
)

postings = Table(
    "postings",
    metadata,
    owner_column(),
    Column("term", Text, primary_key=True),
    number_column(),
    Column("count", Integer, nullable=False),
    Column("length", Integer, nullable=False),
    sqlite_with_rowid=False,
)

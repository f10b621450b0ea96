"""The memory graph. Each row but an entity's belongs to one memory, so that erasing it leaves no trace."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

perceptions = Table(
    "graph_perceptions",
    metadata,
    owner_column(),
    number_column(),
    Column("intent", Text, nullable=False),
    Column("sentiment", Double, nullable=False),
    sqlite_with_rowid=False,
)

mentions = Table(
    "graph_mentions",
    metadata,
    owner_column(),
    number_column(),
    Column("entity", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Index(None, "owner", "entity", "number"),
    sqlite_with_rowid=False,
)

claims = Table(
    "graph_claims",
    metadata,
    owner_column(),
    number_column(),
    Column("subject", Text, primary_key=True),
    Column("predicate", Text, primary_key=True),
    Column("object", Text, primary_key=True),
    Column("confidence", Double, nullable=False),
    Index(None, "owner", "subject", "predicate"),
    Index(None, "owner", "object", "predicate"),
    sqlite_with_rowid=False,
)

links = Table(
    "graph_links",
    metadata,
    owner_column(),
    number_column(),
    Column("kind", Text, primary_key=True),
    Column("earlier", BigInteger, nullable=False),
    Column("confidence", Double, nullable=False),
    Index(None, "owner", "earlier"),
    sqlite_with_rowid=False,
)

entity_vectors = Table(
    "entity_vectors",
    metadata,
    owner_column(),
    Column("entity", Text, primary_key=True),
    Column("generation", Text, nullable=False),  # of the embedder's profile
    Column("vector", LargeBinary, nullable=False),  # little-endian float16
)

# The stamp that each owner's copy on the graph server should bear. Owner 0 stands for the store as a whole.
graph_copies = Table(
    "graph_copies",
    metadata,
    Column("owner", Integer, primary_key=True, autoincrement=False),
    Column("stamp", Text),  # null when the copy must be dropped and made again
    Index(None, "stamp"),
)

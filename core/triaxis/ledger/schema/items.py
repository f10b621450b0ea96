"""Tables for key-value items. Namespaces and keys are bytes, so that no collation changes their order or equality."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from triaxis.ledger.schema.base import metadata, sparse_index

namespaces = Table(
    "item_namespaces",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("path", LargeBinary, nullable=False, unique=True),  # each label, then a NUL
    # These two tell a cache whether it is current. A namespace goes with its last item.
    Column("size", Integer, nullable=False),
    Column("version", BigInteger, nullable=False),
)

items = Table(
    "items",
    metadata,
    # Ids and versions come from one sequence, so an id is never reused and orders items by creation.
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("namespace", BigInteger, nullable=False),
    Column("key", LargeBinary, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("user_id", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("ttl", BigInteger),
    Column("expires", BigInteger),
    Column("generation", Text),  # of the embedder that made `vectors`; "" before any did, null if not searchable
    Column("value", LargeBinary, nullable=False),
    Column("terms", Text, nullable=False),
    Column("vectors", LargeBinary),
    Column("passages", LargeBinary, nullable=False),  # JSON: the texts to embed
    UniqueConstraint("namespace", "key"),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "version"),
    Index(None, "generation"),
    sparse_index("expires"),
    sparse_index("user_id"),
)

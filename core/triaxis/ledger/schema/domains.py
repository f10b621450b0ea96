"""Tables for domains. Learned labels are not stored: they are read from the members that the caller may see."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

domains = Table(
    "domains",
    metadata,
    owner_column(),
    number_column(),
    Column("name", Text),  # only if the app declared it
    Column("centroid", LargeBinary, nullable=False),  # the members' mean, little-endian float32
    Column("dormant", Boolean, nullable=False),
    Column("used_at", BigInteger, nullable=False),
    Column("stirs", Integer, nullable=False),  # recent uses while dormant
)

placements = Table(
    "placements",
    metadata,
    owner_column(),
    number_column(),
    # Up to three domains, 0 for none, each with the memory's affinity to it.
    Column("main", BigInteger, nullable=False),
    Column("second", BigInteger, nullable=False),
    Column("third", BigInteger, nullable=False),
    Column("main_affinity", Double, nullable=False),
    Column("second_affinity", Double, nullable=False),
    Column("third_affinity", Double, nullable=False),
    sqlite_with_rowid=False,
)

domain_reviews = Table(
    "domain_reviews",
    metadata,
    owner_column(),
    Column("generation", Text, nullable=False),  # of the embedder that the centroids belong to
    Column("floor", Double, nullable=False),  # that embedder's cosine of unrelated texts
    Column("reviewed", Integer, nullable=False),  # how many memories the last review saw
    Column("since", Integer, nullable=False),  # how many were placed after it
)

routing_rules = Table(
    "routing_rules",
    metadata,
    owner_column(),
    Column("term", Text, primary_key=True),
    Column("domain", BigInteger, nullable=False),
    Column("strength", Double, nullable=False),
)

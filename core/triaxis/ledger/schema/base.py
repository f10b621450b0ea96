"""What every table shares: the owners, and facts about the store itself. Times are microseconds since 1970, UTC."""

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text, UniqueConstraint, text

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "ix": "%(table_name)s_by_%(column_0_N_name)s",
        "uq": "%(table_name)s_unique_%(column_0_N_name)s",
    }
)

store_info = Table(
    "store_info",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

owners = Table(
    "owners",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("kind", Text, nullable=False),  # "user", or "space" for shared knowledge
    Column("name", Text, nullable=False),
    # The last number given out. Messages, memories and changes all draw from this one sequence.
    Column("sequence", BigInteger, nullable=False),
    # Goes up when replaying changes is not enough: caches start again, and work in flight is not committed.
    Column("epoch", Integer, nullable=False),
    UniqueConstraint("kind", "name"),
    sqlite_autoincrement=True,  # indexes and caches know owners by key, so a key is never reused
)


def owner_column() -> Column[int]:
    """Return the column that leads the primary key of an owner's rows."""
    return Column("owner", Integer, primary_key=True, autoincrement=False)


def number_column(name: str = "number") -> Column[int]:
    """Return a primary-key column that holds a number from the owner's sequence."""
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


def sparse_index(column: str, *, present: str | None = None) -> Index:
    """Return an index of only the rows in which a column, by default its own, is not null."""
    where = text(f"{present or column} IS NOT NULL")
    return Index(None, column, sqlite_where=where, postgresql_where=where)

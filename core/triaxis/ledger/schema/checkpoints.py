"""Tables for agent frameworks' checkpoints. Every row belongs to one thread, and threads share nothing."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Table, Text

from triaxis.ledger.schema.base import metadata, sparse_index


def _thread_column() -> Column[int]:
    return Column("thread", Integer, primary_key=True, autoincrement=False)


threads = Table(
    "checkpoint_threads",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    # Caches know a thread's blobs by this random number. Whatever removes or changes a blob draws a new one.
    Column("stamp", BigInteger, nullable=False),
)

blobs = Table(
    "checkpoint_blobs",
    metadata,
    _thread_column(),
    Column("digest", LargeBinary, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("height", Integer, nullable=False),  # 0 for a value; above that, `data` is a row of digests
    Column("message_id", Text),
    Column("data", LargeBinary, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _thread_column(),
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("parent", Text),
    Column("run_id", Text),
    Column("user_id", Text),
    Column("deleted", Boolean, nullable=False),  # kept only for what its descendants replay
    Column("channels", LargeBinary, nullable=False),  # JSON: a digest, a transcript pointer, or null if replayed
    Column("metadata", LargeBinary, nullable=False),
    Column("body", LargeBinary, nullable=False),
    sparse_index("run_id"),
    sparse_index("user_id"),
)

writes = Table(
    "checkpoint_writes",
    metadata,
    _thread_column(),
    Column("namespace", Text, primary_key=True),
    Column("checkpoint", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("path", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

transcripts = Table(
    "checkpoint_transcripts",
    metadata,
    _thread_column(),
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("fork_id", Text),
    Column("fork_head", Integer),
    Column("digest", LargeBinary, nullable=False),  # of all its entries, those from before the fork too
    sqlite_with_rowid=False,
)

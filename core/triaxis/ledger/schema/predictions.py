"""What predictions rest on and how they fared. Words stay in `memories`; these tables only point into them."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from triaxis.ledger.schema.base import metadata, number_column, owner_column

episodes = Table(
    "episodes",
    metadata,
    owner_column(),
    number_column("habit"),  # shared by episodes with the same situation
    number_column(),  # the memory that holds the response
    number_column("start"),
    Column("stop", Integer, nullable=False),
    Column("response", BigInteger, nullable=False),  # shared by a habit's episodes with the same response
    Column("kind", Text, nullable=False),
    Column("cue", BigInteger, nullable=False),  # the memory that holds the situation
    Column("cue_start", Integer, nullable=False),
    Column("cue_stop", Integer, nullable=False),
    Column("generation", Text, nullable=False),  # of the embedder
    Column("vectors", LargeBinary),  # the situation's and the response's, as little-endian float16
)

prediction_checks = Table(
    "prediction_checks",
    metadata,
    owner_column(),
    number_column("sequence"),
    Column("habit", BigInteger, nullable=False),
    Column("response", BigInteger, nullable=False),  # the one that was expected
    Column("prediction", Text, nullable=False),  # its id, since a tentative one has no number
    Column("source", BigInteger),  # the memory that told what happened, or null if the app did
    Column("at", BigInteger, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("happened", Boolean, nullable=False),
    Index(None, "owner", "habit"),
)

# When each prediction was last served.
prediction_servings = Table(
    "prediction_servings",
    metadata,
    owner_column(),
    number_column(),
    Column("at", BigInteger, nullable=False),
)

"""Storing and reading memories' vectors."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, delete, select, update

from triaxis.arrays import Floats, Ints
from triaxis.ledger.locks import lock_store
from triaxis.ledger.memories import OwnerQuery
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import vectors
from triaxis.ledger.writer import Writer

_STORED_AS = "<f4"
_vectors = OwnerQuery(select(vectors.c.number, vectors.c.vector), vectors.c.owner, vectors.c.number)


def read_vectors(connection: Connection, owner: int, numbers: Sequence[int]) -> tuple[Ints, Floats]:
    """Return the numbers of those memories that have a vector, and a matrix of the vectors."""
    rows = list(_vectors(connection, owner, numbers))
    matrix = np.frombuffer(b"".join([row[1] for row in rows]), _STORED_AS)
    return np.array([row[0] for row in rows], np.intp), matrix.reshape(len(rows), -1 if rows else 0)


def write_vectors(writer: Writer, numbers: Sequence[int], matrix: Floats) -> None:
    """Store one vector for each memory."""
    for number, vector in zip(numbers, matrix.astype(_STORED_AS), strict=True):
        writer.insert(vectors, {"number": number, "vector": vector.tobytes()})
    writer.log(Change.EMBEDDED, numbers)


def drop_all_vectors(connection: Connection) -> None:
    """Delete every vector, and make every cache start again."""
    lock_store(connection)
    connection.execute(delete(vectors))
    connection.execute(update(owners).values(epoch=owners.c.epoch + 1))

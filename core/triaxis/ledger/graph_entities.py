"""What is known of entities across memories: their vectors, and how often they are mentioned."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, delete, func, select

from triaxis.arrays import Floats
from triaxis.embedding.service import stored_profile
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.graph import entity_vectors, mentions
from triaxis.ledger.writer import Writer

_STORED_AS = "<f2"
_vector = entity_vectors.c


def read_entity_vectors(connection: Connection, owner: int, entities: Sequence[str]) -> dict[str, Floats]:
    """Return the vectors that the store's present embedder made for these entities."""
    if not entities or not (profile := stored_profile(connection)):
        return {}
    query = select(_vector.entity, _vector.vector).where(
        _vector.owner == owner, _vector.generation == profile.generation
    )
    return {
        entity: np.frombuffer(vector, _STORED_AS)
        for chunk in in_chunks(entities)
        for entity, vector in connection.execute(query.where(_vector.entity.in_(chunk))).all()
    }


def write_entity_vectors(writer: Writer, vectors: Mapping[str, Floats]) -> None:
    """Store vectors from the store's present embedder, in place of any older ones."""
    if not vectors or not (profile := stored_profile(writer.connection)):
        return
    for chunk in in_chunks(list(vectors)):
        writer.connection.execute(
            delete(entity_vectors).where(_vector.owner == writer.owner, _vector.entity.in_(chunk))
        )
    for entity, vector in vectors.items():
        stored = vector.astype(_STORED_AS).tobytes()
        writer.insert(entity_vectors, {"entity": entity, "generation": profile.generation, "vector": stored})


def count_mentions(connection: Connection, owner: int, entities: Sequence[str]) -> dict[str, int]:
    """Return how many memories mention each entity."""
    query = select(mentions.c.entity, func.count()).where(mentions.c.owner == owner).group_by(mentions.c.entity)
    return {
        entity: count
        for chunk in in_chunks(entities)
        for entity, count in connection.execute(query.where(mentions.c.entity.in_(chunk))).all()
    }

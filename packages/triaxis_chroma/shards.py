"""Which Chroma collection holds whose vectors.

Each collection costs memory and descriptors, and filters are slow on large ones. So small owners share
collections of bounded size, and an owner who outgrows that moves to one of their own.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import chromadb
import numpy as np
from chromadb.api import ClientAPI
from chromadb.config import Settings
from chromadb.errors import NotFoundError

from triaxis.extend import Floats

_EMBEDDED = "chromadb.api.rust.RustBindingsAPI"

OWNERS_PER_SHARD = 32
SHARED_VECTORS_PER_OWNER = 1000


class Shards:
    """Owners' vectors in Chroma, under ids of the form `owner:number`."""

    def __init__(self, client: ClientAPI) -> None:
        self._client = client

    @classmethod
    def embedded(cls, folder: Path) -> Self:
        """Start Chroma in a folder."""
        # An app's .env file must not point this client at the app's own Chroma server.
        settings = Settings(_env_file=None, anonymized_telemetry=False, chroma_api_impl=_EMBEDDED)
        return cls(chromadb.PersistentClient(folder, settings))

    def upsert(self, owner: int, numbers: Sequence[int], vectors: Floats) -> None:
        """Store vectors, first moving an owner who no longer fits a shared collection."""
        ids = _ids(owner, numbers)
        own = self._find(_own_name(owner))
        if own is None:
            shared = self._create(_shared_name(owner))
            if len(shared.get(where={"owner": owner}, include=[])["ids"]) + len(ids) <= SHARED_VECTORS_PER_OWNER:
                shared.upsert(ids, vectors.astype(np.float32), [{"owner": owner}] * len(ids))
                return
            own = self._move_out(owner, shared)
        own.upsert(ids, vectors.astype(np.float32))

    def delete(self, owner: int, numbers: Sequence[int]) -> None:
        """Take vectors out of the results. They stay in Chroma's files."""
        if collection := self._find(_own_name(owner)) or self._find(_shared_name(owner)):
            size = self._client.get_max_batch_size()
            for start in range(0, len(numbers), size):
                collection.delete(_ids(owner, numbers[start : start + size]))

    def search(self, owner: int, vector: Floats, count: int) -> list[int]:
        """Return the numbers of an owner's nearest vectors."""
        own = self._find(_own_name(owner))
        collection = own or self._find(_shared_name(owner))
        if collection is None:
            return []
        where: Any = None if own else {"owner": owner}
        found = collection.query(vector.astype(np.float32), n_results=count, where=where, include=[])
        return [int(key.partition(":")[2]) for key in found["ids"][0]]

    def close(self) -> None:
        """Release the client's files and threads."""
        self._client.close()  # type: ignore[attr-defined]

    def _move_out(self, owner: int, shared: chromadb.Collection) -> chromadb.Collection:
        # The copy gets its real name only when whole, so a crash leaves the owner where they were.
        own = self._create(f"moving-{owner}")
        held = shared.get(where={"owner": owner}, include=["embeddings"])
        if held["ids"]:
            own.upsert(held["ids"], held["embeddings"])
        own.modify(name=_own_name(owner))
        shared.delete(where={"owner": owner})
        return own

    def _find(self, name: str) -> chromadb.Collection | None:
        with suppress(NotFoundError):
            return self._client.get_collection(name, embedding_function=None)
        return None

    def _create(self, name: str) -> chromadb.Collection:
        return self._client.get_or_create_collection(
            name, configuration={"hnsw": {"space": "ip"}}, embedding_function=None
        )


def _ids(owner: int, numbers: Sequence[int]) -> list[str]:
    return [f"{owner}:{number}" for number in numbers]


def _own_name(owner: int) -> str:
    return f"owner-{owner}"


def _shared_name(owner: int) -> str:
    return f"shard-{owner // OWNERS_PER_SHARD}"

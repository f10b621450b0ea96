"""`search` under TriaxisStore, beside LangGraph's SqliteStore.

SqliteStore's vector search needs a Python whose `sqlite3` can load extensions.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, IndexConfig, PutOp
from langgraph.store.sqlite import SqliteStore

from triaxis import Memory
from triaxis.embedding.embedder import as_embedder
from triaxis_langgraph.store import TriaxisStore

_NAMESPACE = ("users", "ana", "notes")
_PUTS_PER_BATCH = 500
_PHRASES = (
    "Ana|My brother|The landlord|Our neighbour|A colleague|The dentist|My aunt|The coach|Her teacher|The plumber",
    "bought|repaired|lost|painted|borrowed|sold|cleaned|photographed|ordered|returned|hid|measured",
    "a bicycle|the piano|two kayaks|a camera|the fence|an old map|a tent|the stove|a violin|some tiles|a lamp",
    "in Porto|at the market|near the harbour|in the attic|at school|on the ferry|in Ghent|behind the library",
    "on Monday|last spring|before dawn|after the storm|in March|during lunch|at midnight|years ago",
)


@dataclass(frozen=True)
class SearchCost:
    """The time of a store's first search, and the medians of the later ones. Each includes embedding the query."""

    first_ms: float
    search_ms: float
    filtered_ms: float
    """With a filter that a tenth of the items pass."""


class _SharedVectors(Embeddings):
    """Embeds each stored text once for both stores. Every query is embedded afresh."""

    def __init__(self, embedder: object) -> None:
        self._embedder = as_embedder(embedder)
        self.is_local = getattr(embedder, "is_local", False)
        self._known: dict[str, Any] = {}

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(missing, np.asarray(self._embedder.embed_documents(missing)), strict=True))
        return [self._known[text].tolist() for text in texts]

    def embed_query(self, text: str) -> list[float]:
        vector: list[float] = np.asarray(self._embedder.embed_query(text)).tolist()
        return vector


def bench_store(
    embedder: object, *, items: int = 10_000, queries: int = 50, clock: Callable[[], float] = perf_counter
) -> dict[str, SearchCost]:
    """Put the same items in one namespace of each store, and search them for the same queries.

    The stores take each query one after another, so that a busy machine slows them alike.

    Returns:
        The costs of `triaxis` and `sqlite`.
    """
    words = random.Random(0)
    shared = _SharedVectors(embedder)
    puts = [PutOp(_NAMESPACE, str(n), {"text": _sentence(words, _PHRASES), "group": n % 10}) for n in range(items)]
    questions = [_sentence(words, _PHRASES[1:4]) for _ in range(queries)]
    index: Any = IndexConfig(dims=len(shared.embed_query("size")), embed=shared, fields=["text"])
    with (
        TemporaryDirectory() as folder,
        Memory(Path(folder) / "triaxis", embedder=shared, settings={"worker": False}) as memory,
        SqliteStore.from_conn_string(str(Path(folder) / "store.db"), index=index) as sqlite,
    ):
        sqlite.setup()
        stores = {"triaxis": TriaxisStore(memory, index={"fields": ["text"]}), "sqlite": sqlite}
        for store in stores.values():
            for start in range(0, items, _PUTS_PER_BATCH):
                store.batch(puts[start : start + _PUTS_PER_BATCH])
        memory.items.embed_backlog()

        def medians(asked: Sequence[str], where: dict[str, int] | None) -> dict[str, float]:
            times = [{name: _time(store, query, where, clock) for name, store in stores.items()} for query in asked]
            return {name: 1000 * median(each[name] for each in times) for name in stores}

        rounds = medians(questions[:1], None), medians(questions, None), medians(questions, {"group": 3})
        return {name: SearchCost(*(each[name] for each in rounds)) for name in stores}


def _sentence(words: random.Random, phrases: Sequence[str]) -> str:
    return " ".join(words.choice(choices.split("|")) for choices in phrases)


def _time(store: BaseStore, query: str, where: dict[str, int] | None, clock: Callable[[], float]) -> float:
    start = clock()
    found = store.search(_NAMESPACE, query=query, filter=where)
    seconds = clock() - start
    if not found or any(item.score is None for item in found):
        raise RuntimeError(f"{type(store).__name__} did not rank the items.")
    return seconds

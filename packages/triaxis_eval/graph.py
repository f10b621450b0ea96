"""What the graph adds to recall, whether its backends agree, and what its channel costs."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

from triaxis import Memory
from triaxis_eval.corpus import conversation
from triaxis_eval.datasets import History, ingest, read_set

_QUIET = {"worker": False, "drain_seconds": 0}
_OFF = {"disabled": ["graph"]}


def on_neo4j(data: Path, server: Mapping[str, Any], embedder: object | None = None) -> dict[str, float]:
    """Compare Neo4j, given by its settings, with the ledger on LoCoMo: subgraphs, and recall with the cache off."""
    histories = read_set(data, "locomo")
    queries = [question.query for question in histories[0].questions]
    with TemporaryDirectory() as folder, _open(folder, embedder, {**server, "cache_bytes": 0}) as served:
        ingest(served, histories)
        with _open(folder, embedder, {}) as plain:
            differing = differing_subgraphs(served, plain, histories[0].user_id, queries)
            figures = {"subgraphs": len(queries), "differing": differing, **_recall(plain, "default", histories)}
        return figures | _recall(served, "neo4j", histories)


def differing_subgraphs(first: Memory, second: Memory, user_id: str, queries: Iterable[str]) -> int:
    """Count the queries for which two openings of one store give different subgraphs."""
    now = first.services.clock()
    return sum(
        first.subgraph(query, user_id=user_id, history=True, now=now)
        != second.subgraph(query, user_id=user_id, history=True, now=now)
        for query in queries
    )


def channel_milliseconds(data: Path, embedder: object | None = None, *, memories: int = 10_000) -> dict[str, float]:
    """Return the median time of a recall with the channel `on` and `off`, which take turns."""
    queries = [question.query for question in read_set(data, "locomo")[0].questions]
    times = defaultdict(list)
    with TemporaryDirectory() as folder, _open(folder, embedder, {}) as on, _open(folder, embedder, _OFF) as off:
        on.add(conversation(data, memories), user_id="one")
        on.consolidate()
        for query in queries * 3:
            for state, memory in (("on", on), ("off", off)):
                began = time.perf_counter()
                memory.recall(query, user_id="one")
                times[state].append(1000 * (time.perf_counter() - began))
    return {state: median(values) for state, values in times.items()}


def _open(folder: str, embedder: object | None, settings: Mapping[str, Any]) -> Memory:
    return Memory(folder, embedder=embedder, settings={**_QUIET, "neo4j_url": None, **settings})


def _recall(memory: Memory, label: str, histories: Sequence[History]) -> dict[str, float]:
    shares = defaultdict(list)
    for history in histories:
        for question in history.questions:
            found = memory.recall(question.query, user_id=history.user_id, now=question.now)
            if found.degraded:
                raise RuntimeError(f"A recall was degraded: {found.degraded}")
            cited = list(dict.fromkeys(id for hit in found.hits for id in hit.message_ids))[:10]
            for key in (label, f"{label}/{question.kind}"):
                shares[key].append(len(set(cited) & set(question.evidence)) / len(question.evidence))
    return {key: round(mean(values), 3) for key, values in shares.items()}

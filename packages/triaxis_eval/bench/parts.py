"""The whole benchmark, part by part."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from triaxis_eval.bench.interfaces import interfaces
from triaxis_eval.bench.quality import recall_of_peers
from triaxis_eval.bench.saver import SaverCost, bench_saver
from triaxis_eval.bench.speed import at_size, bulk_import
from triaxis_eval.bench.store import SearchCost, bench_store
from triaxis_eval.bench.timing import Figures
from triaxis_eval.saved_vectors import SavedVectors


def run_parts(data: Path, parts: Sequence[str], sizes: Sequence[int]) -> dict[str, Figures]:
    """Return the named parts' tables by title."""
    tables: dict[str, Figures] = {}
    if "quality" in parts:
        tables["recall@10"] = recall_of_peers(data)
    for size in sizes if "speed" in parts else ():
        tables |= at_size(data, size)
    if "import" in parts:
        tables["bulk import"] = bulk_import(data)
    if "interfaces" in parts:
        tables["interfaces"] = interfaces(data)
    if "langgraph" in parts:
        tables["200-turn thread"] = _table(bench_saver())
        tables["200-turn thread, remembering"] = _table(bench_saver(remember=True))
        tables["store search, 10,000 items"] = _table(bench_store(SavedVectors()))
    return tables


def _table(costs: Mapping[str, SaverCost | SearchCost]) -> Figures:
    return {name: {column: round(value, 2) for column, value in asdict(cost).items()} for name, cost in costs.items()}

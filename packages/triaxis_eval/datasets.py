"""Labelled conversations: for each user, their messages, and questions with the messages that answer them."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, TypeAdapter

from triaxis import Memory
from triaxis_eval.saved_vectors import SavedVectors

RECALL_SETS = ("locomo", "prefeval", "lifebench-zh", "longmemeval-pooled")


class Question(BaseModel):
    """A query, when it is asked, and the ids of its evidence."""

    query: str
    now: str
    kind: str
    evidence: list[str]
    answer: str | None = None

    def share_in(self, cited: list[str]) -> float:
        """Return the share of the evidence among some message ids."""
        return len(set(cited) & set(self.evidence)) / len(self.evidence)


class History(BaseModel):
    """One user of a data set."""

    user_id: str
    messages: list[dict[str, Any]]
    questions: list[Question]


def read_set(folder: Path, name: str) -> list[History]:
    """Read `<name>.json.gz`, a list of histories."""
    return TypeAdapter(list[History]).validate_json(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))


def ingest(memory: Memory, histories: list[History]) -> None:
    """Store and consolidate every history."""
    for history in histories:
        memory.add(history.messages, user_id=history.user_id)
        report = memory.consolidate(user_id=history.user_id, now=history.messages[-1]["at"])
        if not report.ok:
            raise RuntimeError(f"Consolidation failed: {[step.error for step in report.steps if step.error]}")


@contextmanager
def stored(histories: list[History], **settings: Any) -> Iterator[Memory]:
    """Lend a temporary store that holds these histories."""
    with TemporaryDirectory() as folder, Memory(folder, embedder=SavedVectors(), settings=settings) as memory:
        ingest(memory, histories)
        yield memory

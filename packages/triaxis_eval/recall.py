"""Scoring recall through the public API."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from pydantic import BaseModel

from triaxis import Memory
from triaxis.language.passages import passages
from triaxis.recall.context import escape
from triaxis_eval.datasets import RECALL_SETS, History, stored
from triaxis_eval.formats import read_histories
from triaxis_eval.saved_vectors import SavedVectors

LIMIT = 10
_PARTS = {
    **{channel: {channel} for channel in ("vector", "keyword", "time", "graph", "routing", "prospective", "facts")},
    "strength": {"decay", "tact", "feedback", "reflection"},
}
FLOORS = {"locomo": 0.80, "prefeval": 0.92, "lifebench-zh": 0.55, "longmemeval-pooled": 0.88}


class Score(BaseModel):
    """A data set's means over its questions."""

    recall: float
    """The share of a question's evidence among the first ten messages cited."""
    in_context: float
    """The share of the evidence's text, by characters, that reaches a context within the token budget."""
    by_kind: dict[str, float]


def score(memory: Memory, histories: list[History], *, max_tokens: int = 2000) -> Score:
    """Ask every question of a store that holds these histories."""
    recalls, in_context = defaultdict(list), []
    for history in histories:
        texts = {message["id"]: message["content"] for message in history.messages}
        for question in history.questions:
            found = memory.recall(question.query, user_id=history.user_id, limit=LIMIT, now=question.now)
            cited = list(dict.fromkeys(id for hit in found.hits for id in hit.message_ids))[:LIMIT]
            recalls[question.kind].append(question.share_in(cited))
            in_context.append(_share_in(found.context(max_tokens=max_tokens), [texts[id] for id in question.evidence]))
    return Score(
        recall=round(mean(share for shares in recalls.values() for share in shares), 3),
        in_context=round(mean(in_context), 3),
        by_kind={kind: round(mean(shares), 3) for kind, shares in sorted(recalls.items())},
    )


def read_sets(data: Path) -> dict[str, list[History]]:
    """Read one file, or the standard sets in a folder."""
    files = [data / f"{name}.json.gz" for name in RECALL_SETS] if data.is_dir() else [data]
    return {file.name.partition(".")[0]: read_histories(file) for file in files}


def score_sets(data: Path, *, max_tokens: int) -> dict[str, Score]:
    """Score each set in a store of its own."""
    scores = {}
    for name, histories in read_sets(data).items():
        with stored(histories) as memory:
            scores[name] = score(memory, histories, max_tokens=max_tokens)
    return scores


def ablate(data: Path) -> dict[str, dict[str, object]]:
    """Return each set's recall with everything on, and with each part of recall off in turn."""
    figures: dict[str, dict[str, object]] = defaultdict(dict)
    for name, histories in read_sets(data).items():
        with stored(histories) as memory:
            figures["everything on"] |= _headline(name, score(memory, histories))
            for part, names in _PARTS.items():
                settings = {"disabled": names, "worker": False}
                with Memory(memory.services.database.name, embedder=SavedVectors(), settings=settings) as without:
                    figures[f"without {part}"] |= _headline(name, score(without, histories))
    return figures


def _headline(name: str, found: Score) -> dict[str, object]:
    """LoCoMo's first category needs several memories, which is what the graph is for."""
    return {name: found.recall} | {kind: share for kind, share in found.by_kind.items() if kind == "category-1"}


def _share_in(context: str, evidence: list[str]) -> float:
    parts = [passage for text in evidence for passage in passages(text)]
    return sum(len(part) for part in parts if escape(part) in context) / sum(map(len, parts))

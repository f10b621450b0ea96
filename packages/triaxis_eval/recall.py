"""Scoring recall through the public API."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from pydantic import BaseModel

from triaxis import Memory, Recall
from triaxis.language.passages import passages
from triaxis.recall.context import escape
from triaxis_eval.datasets import RECALL_SETS, History, read_set, stored

LIMIT = 10
CONTEXT_TOKENS = 2000
FLOORS = {"locomo": 0.80, "prefeval": 0.92, "lifebench-zh": 0.55, "longmemeval-pooled": 0.88}


class Score(BaseModel):
    """A data set's means over its questions."""

    recall: float
    """The share of a question's evidence among the first ten messages cited."""
    in_context: float
    """The share of the evidence's text, by characters, that reaches a context of 2,000 tokens."""
    by_kind: dict[str, float]


def score(memory: Memory, histories: list[History]) -> Score:
    """Ask every question of a store that holds these histories."""
    recalls, in_context = defaultdict(list), []
    for history in histories:
        texts = {message["id"]: message["content"] for message in history.messages}
        for question in history.questions:
            found = memory.recall(question.query, user_id=history.user_id, limit=LIMIT, now=question.now)
            cited = list(dict.fromkeys(id for hit in found.hits for id in hit.message_ids))[:LIMIT]
            recalls[question.kind].append(len(set(cited) & set(question.evidence)) / len(question.evidence))
            in_context.append(_share_in_context(found, [texts[id] for id in question.evidence]))
    return Score(
        recall=round(mean(share for shares in recalls.values() for share in shares), 3),
        in_context=round(mean(in_context), 3),
        by_kind={kind: round(mean(shares), 3) for kind, shares in sorted(recalls.items())},
    )


def score_sets(folder: Path) -> dict[str, Score]:
    """Score each of the standard sets in a store of its own."""
    scores = {}
    for name in RECALL_SETS:
        histories = read_set(folder, name)
        with stored(histories) as memory:
            scores[name] = score(memory, histories)
    return scores


def _share_in_context(found: Recall, evidence: list[str]) -> float:
    context = found.context(max_tokens=CONTEXT_TOKENS)
    parts = [passage for text in evidence for passage in passages(text)]
    return sum(len(part) for part in parts if escape(part) in context) / sum(map(len, parts))

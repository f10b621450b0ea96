"""What decay, tact and working memory do to questions that they should leave alone."""

import tempfile
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from triaxis import Memory
from triaxis_eval.datasets import Question, ingest, read_set

MECHANISMS = ("appraise", "generalise", "decay", "tact", "feedback", "reflection", "working_memory")

_HITS = 10


def side_effects(folder: Path, name: str, embedder: object, *, disabled: Collection[str] = ()) -> dict[str, float]:
    """Ask a set's questions in a row, each as a turn of its user's last session, with every recall counted as use.

    Returns recall@10, the same for the hits that may enter the context, and the share of questions whose evidence
    was held back as cold or painful. Compare with a run in which `MECHANISMS` are disabled.
    """
    histories, totals = read_set(folder, name), Counter[str]()
    settings = {"vector_index": None, "worker": False, "disabled": disabled}
    with tempfile.TemporaryDirectory() as place, Memory(place, embedder=embedder, settings=settings) as memory:
        ingest(memory, histories)
        for history in histories:
            session = history.messages[-1].get("session_id")
            for index, question in enumerate(history.questions, 1):
                totals.update(_ask(memory, history.user_id, session, question))
                if index % _HITS == 0:
                    memory.consolidate(user_id=history.user_id, now=question.now)
    questions = sum(len(history.questions) for history in histories)
    return {figure: total / questions for figure, total in totals.items()}


def _ask(memory: Memory, user_id: str, session_id: str | None, question: Question) -> dict[str, float]:
    hits = memory.recall(question.query, user_id=user_id, session_id=session_id, now=question.now).hits
    evidence = set(question.evidence)
    found = evidence.intersection(list(dict.fromkeys(each for hit in hits for each in hit.message_ids))[:_HITS])
    shown = found.intersection(each for hit in hits if hit.relevant for each in hit.message_ids)
    reasons = {reason for hit in hits if evidence.intersection(hit.message_ids) for reason in hit.why}
    return {
        "recall": len(found) / len(evidence),
        "recall_in_context": len(shown) / len(evidence),
        "held_back_cold": "cold" in reasons,
        "held_back_painful": "painful" in reasons,
    }

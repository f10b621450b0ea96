"""The ranker's training examples: what the channels say about each question's shortlist."""

from dataclasses import dataclass

import numpy as np

from triaxis import Memory
from triaxis.arrays import Floats, Ints
from triaxis.ledger.owners import find_head
from triaxis.model.times import moment, to_micros
from triaxis.recall.hits import demotions
from triaxis.recall.recaller import Recaller
from triaxis.recall.request import Request
from triaxis_eval.datasets import History, Question

LIMIT = 10


@dataclass(frozen=True)
class Example:
    """One question's candidates. Every array has one value for each."""

    data_set: str
    user: int
    kind: str
    features: dict[tuple[str, str], Floats]
    """By channel and name."""
    intents: dict[str, float]
    fixed: Floats
    """The part of the score that is not fitted."""
    messages: Ints
    answers: Ints
    """Which piece of evidence the candidate is, or -1."""
    evidence_count: int

    def recall(self, scores: Floats) -> float:
        """Return the share of the evidence among the first messages."""
        order = np.argsort(-scores, kind="stable")
        _, firsts = np.unique(self.messages[order], return_index=True)
        return float(np.count_nonzero(self.answers[order[np.sort(firsts)[:LIMIT]]] >= 0)) / self.evidence_count


def collect(memory: Memory, data_set: str, histories: list[History]) -> list[Example]:
    """Ask every question of a store that holds these histories."""
    return [
        _example(memory, data_set, user, history.user_id, question)
        for user, history in enumerate(histories)
        for question in history.questions
    ]


def _example(memory: Memory, data_set: str, user: int, user_id: str, question: Question) -> Example:
    services = memory.services
    with services.database.read() as connection:
        head = find_head(connection, user_id)
    assert head, f"{user_id} was not stored"
    request = Request(question.query, LIMIT, moment(question.now), to_micros(services.clock()))
    with Recaller(services, head, request).evidence() as evidence:
        assert evidence, "the vector channel always nominates"
        sources = [evidence.search.memories.sources[row][0].id for row in evidence.shortlist.rows]
        return Example(
            data_set=data_set,
            user=user,
            kind=question.kind,
            features={
                (channel, name): np.asarray(values, np.float32)
                for channel, columns in evidence.features.items()
                for name, values in columns.items()
            },
            intents=evidence.intents,
            fixed=demotions(evidence),
            messages=evidence.shortlist["message"],
            answers=np.array([question.evidence.index(id) if id in question.evidence else -1 for id in sources]),
            evidence_count=len(question.evidence),
        )

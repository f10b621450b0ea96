"""The ranker's training examples: what the channels say about each question's shortlist."""

from dataclasses import dataclass

import numpy as np

from triaxis.arrays import Floats, Ints
from triaxis.ledger.owners import find_head
from triaxis.model.times import moment, to_micros
from triaxis.recall.hits import demotions
from triaxis.recall.recaller import Recaller
from triaxis.recall.request import Request
from triaxis.services import Services
from triaxis_eval.datasets import History, Question
from triaxis_eval.variants import PIECE

LIMIT = 10


@dataclass(frozen=True)
class Example:
    """One question's candidates. Every array has one value for each."""

    data_set: str
    user: str
    """The person whose conversation it is, or was made from."""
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
        return len(set(self.answers[order[np.sort(firsts)[:LIMIT]]].tolist()) - {-1}) / self.evidence_count


def collect(services: Services, data_set: str, histories: list[History], *, every: int = 1) -> list[Example]:
    """Ask the questions of a store that holds these histories. One that finds no candidate teaches nothing."""
    asked = [(history, question) for history in histories for question in history.questions[::every]]
    return [example for pair in asked if (example := _example(services, data_set, *pair))]


def _example(services: Services, data_set: str, history: History, question: Question) -> Example | None:
    user_id = history.user_id
    with services.database.read() as connection:
        head = find_head(connection, user_id)
    assert head, f"{user_id} was not stored"
    request = Request(question.query, LIMIT, moment(question.now), to_micros(services.clock()))
    with Recaller(services, head, request).evidence() as evidence:
        if evidence is None:
            return None
        sources = [evidence.search.memories.sources[row][0].id.partition(PIECE)[0] for row in evidence.shortlist.rows]
        return Example(
            data_set=data_set,
            user=user_id.partition(PIECE)[0],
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

"""Scoring the answers that an LLM gives from the recalled context."""

from collections import Counter, defaultdict
from statistics import mean

from pydantic import BaseModel

from triaxis import ConfigurationError, InvalidInputError, Memory
from triaxis_eval.datasets import History

_ANSWER = "Answer the question briefly, from the memories alone. If they do not say, answer that you do not know."
_JUDGE = "Say whether the given answer means the same as the reference answer to the question."


class _Answer(BaseModel):
    answer: str


class _Verdict(BaseModel):
    correct: bool


def score_answers(memory: Memory, histories: list[History], *, max_tokens: int) -> dict[str, float]:
    """Return the share of answers that the store's LLM both gives and judges right, in all and by kind."""
    if (llm := memory.services.llm) is None:
        raise ConfigurationError("Scoring answers needs an LLM: set TRIAXIS_LLM_URL and TRIAXIS_LLM_MODEL.")
    asked = [(history.user_id, q) for history in histories for q in history.questions if q.answer is not None]
    if not asked:
        raise InvalidInputError("No question has a reference answer.")
    verdicts = defaultdict(list)
    for user_id, question in asked:
        context = memory.recall(question.query, user_id=user_id, now=question.now).context(max_tokens=max_tokens)
        given = {"today": question.now, "memories": context, "question": question.query}
        answer = llm.ask("answer", _ANSWER, given, _Answer, Counter()).answer
        judged = {"question": question.query, "reference": question.answer, "given": answer}
        correct = llm.ask("judge", _JUDGE, judged, _Verdict, Counter()).correct
        verdicts["all"].append(correct)
        verdicts[question.kind].append(correct)
    return {kind: round(mean(values), 3) for kind, values in verdicts.items()}

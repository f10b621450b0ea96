"""Learning from how recalls turn out."""

from collections.abc import Iterable

from triaxis.errors import InvalidInputError
from triaxis.front.base import Front, async_twin
from triaxis.model.checks import identifier
from triaxis.model.feedback import Feedback, Outcome
from triaxis.strength.feedback import give_feedback
from triaxis.telemetry import OPERATION, RECORD_COUNT, span


class Learning(Front):
    """Learning from how recalls turn out."""

    def feedback(
        self, recall_id: str, outcome: Outcome | str, *, user_id: str, hit_ids: Iterable[str] | None = None
    ) -> Feedback:
        """Say how a recall turned out, so that later ones rank its hits higher or lower.

        A bad outcome also leaves a reflection, which comes back on similar queries. Each hit of a recall has one
        verdict: saying it again changes nothing, and a different one replaces it. Nothing is ever deleted.

        Args:
            recall_id: `Recall.id`, from this process or another.
            outcome: "helpful", "irrelevant" or "harmful".
            user_id: Whose recall it was.
            hit_ids: The hits that are meant. By default, all the relevant ones.

        Raises:
            NotFoundError: The recall is not among this user's latest (`Settings.recall_log_size`).
        """
        with span("feedback", {OPERATION: "update_memory"}) as current:
            recall_id, verdict, chosen = identifier(recall_id, "recall_id"), _outcome(outcome), _ids(hit_ids)
            result = give_feedback(self._services, self._head(user_id), recall_id, verdict, chosen)
            current.set_attribute(RECORD_COUNT, len(result.weights))
            return result

    afeedback = async_twin(feedback)


def _outcome(given: object) -> Outcome:
    if not isinstance(given, str) or given not in list(Outcome):
        raise InvalidInputError(f"outcome must be one of {', '.join(Outcome)}")
    return Outcome(given)


def _ids(given: object) -> list[str] | None:
    if given is None:
        return None
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InvalidInputError(f"hit_ids must be a list of ids, not {type(given).__name__}")
    return [identifier(hit_id, "a hit's id") for hit_id in given]

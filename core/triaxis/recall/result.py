"""What `recall` returns."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from triaxis.errors import InvalidInputError
from triaxis.ledger.rows import new_id
from triaxis.model.domains import Activation
from triaxis.model.facts import Conflict, ProfileEntry
from triaxis.model.predictions import Prediction
from triaxis.model.records import Hit
from triaxis.recall.context import TokenCounter, estimate_tokens, render


class Recall(BaseModel, frozen=True):
    """The memories that bear on a query."""

    id: str = Field(default_factory=new_id)
    hits: list[Hit] = []
    """Best first."""
    spaces: dict[str, str] = {}
    """For each hit that came from shared knowledge, by its id, the name of the space."""
    profile: list[ProfileEntry] = []
    """What belongs in every context, whatever the query, the most needed first."""
    conflicts: list[Conflict] = []
    predictions: list[Prediction] = []
    activation: Activation = Activation()
    degraded: dict[str, str] = {}
    """The parts that failed or timed out, each with the reason. Empty when all went well."""
    unembedded: int = 0
    """How many of the searched memories had no vector yet, and could be found only by keyword or date."""

    def context(
        self, *, max_tokens: int = 1000, count_tokens: TokenCounter = estimate_tokens, known: Iterable[str] = ()
    ) -> str:
        """Return the profile, relevant hits, conflicts and predictions as a block for a prompt, or "" if none.

        Args:
            max_tokens: The budget, frame included.
            count_tokens: The model's own counter. The default errs high.
            known: Texts that the prompt already holds, such as the visible history. They are not repeated.
        """
        if not isinstance(max_tokens, int) or max_tokens < 0:
            raise InvalidInputError(f"max_tokens must be a whole number of at least 0, not {max_tokens!r}")
        shown = {text.strip() for text in known}
        hits = [hit for hit in self.hits if hit.relevant and hit.text not in shown]
        said = "\n".join(shown)
        profile = [entry for entry in self.profile if entry.name or entry.text not in said]
        return render(
            hits, max_tokens, count_tokens, profile=profile, conflicts=self.conflicts, predictions=self.predictions
        )

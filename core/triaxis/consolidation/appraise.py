"""Give each memory its surprise, arousal and importance, and read what it says of the recall before it."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.language.cues import Trait
from triaxis.ledger.rows import PASSAGE, MemoryRow
from triaxis.ledger.strength import latest_terms
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role, Tense
from triaxis.strength.appraisal import appraise
from triaxis.strength.kinds import PAINFUL_VALENCE
from triaxis.strength.llm_arousal import rate_arousal
from triaxis.strength.reactions import read_reactions
from triaxis.strength.surprise import WINDOW, Expectations
from triaxis.strength.usage import UsageLog

_UNRATED = MemoryRow._field_defaults["importance"]


class Appraise(Step):
    """Rates new memories, and takes users' follow-ups and corrections as feedback."""

    order = 30
    batch_size = 1024

    def run(self, batch: Batch) -> Commit | None:
        if not (rows := [row for row in batch.memories if row.tense == Tense.RETROSPECTIVE]):
            return None
        ratings = self._rate(batch.head.owner, rows)
        self._consult_llm(batch, ratings)
        batch.counts["painful"] = sum(rating["valence"] <= PAINFUL_VALENCE for rating in ratings.values())
        reacts = self.services.enabled("feedback") and self.services.enabled("implicit_feedback")
        if reacts:
            # The recall that a message reacts to may have been made since this run began.
            self.services.part(UsageLog).flush()

        def commit(writer: Writer) -> None:
            writer.update(ratings)
            if reacts:
                read_reactions(writer, rows)

        return commit

    def _rate(self, owner: int, rows: list[MemoryRow]) -> dict[int, dict[str, float]]:
        with self.services.database.read() as connection:
            earlier = latest_terms(connection, owner, before=rows[0].number, limit=WINDOW)
        expected = Expectations(earlier, coming=(row.terms for row in rows))
        ratings = {}
        for row in rows:
            rating = ratings[row.number] = appraise(row.text, row.traits, row.role)._asdict()
            rating["surprise"] = expected.surprise(row.terms)
            if row.kind == PASSAGE:
                expected.learn(row.terms)
            elif row.importance != _UNRATED:
                # The step that made it knew more than its words tell.
                rating["importance"] = max(rating["importance"], row.importance)
        return ratings

    def _consult_llm(self, batch: Batch, ratings: dict[int, dict[str, float]]) -> None:
        if self.services.llm is None or not self.services.settings.llm_arousal:
            return
        # What the lexicon found painful is not put to the LLM, so that a poor one cannot expose it.
        statements = [
            row
            for row in batch.memories
            if row.kind == PASSAGE and row.role == Role.USER and row.traits & Trait.FIRST_PERSON
            if ratings[row.number]["valence"] > PAINFUL_VALENCE
        ]
        for number, arousal in rate_arousal(self.services.llm, statements, batch.counts).items():
            ratings[number] |= {"intensity": arousal.intensity, "valence": arousal.valence}

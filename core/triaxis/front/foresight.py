"""`predict`, `report_outcome` and `calibration`."""

from triaxis.errors import InvalidInputError, NotFoundError
from triaxis.front.base import Front, async_twin
from triaxis.language.dates import find_periods
from triaxis.ledger.owners import head_of
from triaxis.ledger.predictions import read_checks
from triaxis.ledger.writer import Writer
from triaxis.model.checks import identifier, optional_identifier
from triaxis.model.predictions import Basis, Calibration, Prediction
from triaxis.model.times import When, moment, to_micros
from triaxis.predictions.on_demand import tentative_predictions
from triaxis.predictions.outcomes import UNKNOWN, calibration_of, record_outcome
from triaxis.predictions.phrases import language_of
from triaxis.predictions.served import ServedPredictions
from triaxis.predictions.serving import LONGEST_SITUATION, PredictionIndex, Situation
from triaxis.recall.request import Request
from triaxis.recall.visibility import visible_rows
from triaxis.telemetry import span


class Foresight(Front):
    """The time axis."""

    def predict(
        self, situation: str, *, user_id: str, now: When | None = None, speaker: str | None = None
    ) -> list[Prediction]:
        """Say what a user is expected to do in a situation, the best fit first.

        Unlike `recall`, it withholds nothing for low confidence. If no kept habit fits, it builds a tentative
        prediction from the most similar occasion. With nothing to go on, the list is empty.

        Args:
            situation: Such as "I'm stressed", "dinner out" or "next Friday".
            user_id: Whose predictions to search.
            now: The time that dates and fading count from.
            speaker: Keep to one named speaker.

        Raises:
            EmbedderError: The embedder failed.
        """
        with span("predict"):
            services, text = self._services, self._query_text(situation, user_id, "situation")[-LONGEST_SITUATION:]
            speaker = optional_identifier(speaker, "speaker")
            request = Request(text, limit=1, now=self._now(now), present=to_micros(services.clock()))
            head = self._head(user_id)
            if head is None or not text.strip() or not services.enabled("prospective"):
                return []
            profile, at = services.embeddings.profile(), to_micros(request.now)
            periods = [(to_micros(period.start), to_micros(period.end)) for period in find_periods(text, request.now)]
            asked = Situation.read(text, (services.embeddings.query(text), profile.reading(language_of(text))), periods)
            with services.database.snapshot() as connection:
                index = PredictionIndex.alone(connection, head)
                kept = index.matching(asked, now=at, visible=visible_rows(index.memories, request))
                kept = [found for found in kept if speaker in (None, found.speaker)]
                services.part(ServedPredictions).served(head, request, kept)
                if any(found.basis in (Basis.EPISODES, Basis.STATEMENT) for found in kept):
                    return kept
                tentative = tentative_predictions(
                    connection, head.owner, asked, generation=profile.generation, now=at, present=request.present
                )
            return kept + [found for found in tentative if speaker in (None, found.speaker)][:1]

    def report_outcome(self, prediction_id: str, happened: bool, *, user_id: str, at: When | None = None) -> None:
        """Record whether a prediction came true. Its confidence moves at the next consolidation.

        Report only what the user's own messages do not tell, or the event counts twice.

        Raises:
            NotFoundError: The user has no such prediction.
        """
        with span("report_outcome"):
            identifier(prediction_id, "prediction_id")
            if not isinstance(happened, bool):
                raise InvalidInputError(f"happened must be True or False, not {type(happened).__name__}")
            present = to_micros(self._services.clock())
            when = present if at is None else to_micros(moment(at, "at"))
            if (head := self._head(user_id)) is None:
                raise NotFoundError(UNKNOWN)
            database = self._services.database
            with database.write() as connection, Writer(connection, head_of(connection, head.owner)) as writer:
                record_outcome(writer, prediction_id, happened=happened, at=when, present=present)
            self._has_written = True

    def calibration(self, *, user_id: str) -> Calibration:
        """Return how a user's predictions have fared: hit rate, Brier score and calibration bins."""
        with span("calibration"):
            if (head := self._head(user_id)) is None:
                return Calibration()
            with self._services.database.read() as connection:
                return calibration_of(read_checks(connection, head.owner))

    apredict = async_twin(predict)
    areport_outcome = async_twin(report_outcome)
    acalibration = async_twin(calibration)

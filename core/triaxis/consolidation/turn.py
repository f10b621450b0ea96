"""One turn at an owner's job: which steps run, and what is kept of those that cannot."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection

from triaxis.consolidation.outages import Outages, is_outage, pause_after
from triaxis.consolidation.reader import Reader
from triaxis.consolidation.run import Run
from triaxis.consolidation.step import Step
from triaxis.errors import EmbedderMismatchError, describe
from triaxis.ledger import queue
from triaxis.ledger.audit import write_audit
from triaxis.ledger.holdups import WHOLE_STEP, Holdup, drop_holdup, read_holdups, write_holdup
from triaxis.ledger.owners import head_of
from triaxis.ledger.survey import Survey, Surveyor
from triaxis.model.times import SECOND
from triaxis.services import Services

_RUNS_KEPT = 200
# A step that listens to rare changes is moved past the others, or each survey would scan more of the log.
_IDLE_STRETCH = 256


class Turn:
    """The part of a run that is spent on one owner, whose lease the run holds."""

    def __init__(
        self, services: Services, steps: Mapping[str, Step], surveyor: Surveyor, outages: Outages, owner: int, run: Run
    ) -> None:
        self._services = services
        self._steps = steps
        self._surveyor = surveyor
        self._outages = outages
        self._owner = owner
        self.run = run
        with services.database.read() as connection:
            found, self.survey = read_holdups(connection, owner), surveyor(connection, owner)
        self._found = {holdup.step: holdup for holdup in found if holdup.sequence == WHOLE_STEP}
        self._holdups = dict(self._found)
        self._readers = {
            name: Reader(name, step, run, [each for each in found if each.step == name and each.sequence != WHOLE_STEP])
            for name, step in steps.items()
        }
        self._errors: dict[str, str] = {}
        self.blocked: set[str] = set()
        """The steps that failed, now or a moment ago, and are not tried again in this turn."""

    def look(self) -> Survey:
        """Survey the owner's work again."""
        with self._services.database.read() as connection:
            self.survey = survey = self._surveyor(connection, self._owner)
        return survey

    def run_step(self, name: str) -> bool:
        """Let a step read what waits for it, and say whether there was anything."""
        if name in self.blocked or self._must_wait(name):
            self.blocked.add(name)
            return False
        began = time.perf_counter()
        try:
            return self._read(name)
        except Exception as error:
            self._fail(name, error, time.perf_counter() - began)
            if self.run.thorough and isinstance(error, EmbedderMismatchError):
                raise
            return True  # its earlier batches may have made work for others
        finally:
            self.run.report(name).seconds += time.perf_counter() - began

    def finish(self, *, is_done: bool) -> None:
        """Give the job back, and record what was done and what is left."""
        services, owner, holdups = self._services, self._owner, self._holdups.values()
        error = "; ".join(f"{holdup.step}: {holdup.error}" for holdup in holdups if holdup.error) or None
        attempts = max((holdup.attempts for holdup in holdups), default=0)
        served = self.survey.requests if is_done else None
        done = {name: reader.done for name, reader in self._readers.items() if reader.done}
        with services.database.write() as connection:
            if head_of(connection, owner).epoch == self.survey.head.epoch:
                self._move_idle_steps(connection)
            if queue.release(connection, owner, self.run.holder, served=served, attempts=attempts, error=error):
                self._save_holdups(connection)
            if done or self._errors:
                details = {"mode": services.settings.pipeline, "steps": done, "errors": self._errors}
                write_audit(connection, owner, "consolidate", services.clock(), details, keep=_RUNS_KEPT)

    def _must_wait(self, name: str) -> bool:
        holdup = self._holdups.get(name)
        if holdup and holdup.retry_at is None:
            if self.run.thorough:
                self.run.report(name).error = f"{holdup.error} (set aside until `retry`)"
            return True
        if self.run.thorough:
            return False
        if cause := self._outages.resting(name):
            self._leave(name, cause)
            return True
        return bool(holdup and holdup.retry_at and holdup.retry_at > queue.now())

    def _read(self, name: str) -> bool:
        reader, survey = self._readers[name], self.survey
        is_owed = name in self._holdups or bool(reader.retries)

        def has_work() -> bool:
            place = survey.places[name]
            return place.has_enough or (place.has_any and (is_owed or self.run.thorough))

        if not self._steps[name].available():
            if is_owed or has_work():
                self._leave(name, None)
            return False
        for holdup in (retries := reader.retries):
            reader.retry(survey.head, holdup)
        busy = bool(retries)
        while has_work():
            # A survey may scan the whole log, so a long backlog is read through without one.
            cursor: int | None = survey.places[name].cursor
            while cursor is not None:
                if self.run.should_stop():
                    return busy
                cursor, busy = reader.read_batch(self._owner, cursor, sift=self._is_last_attempt(name)), True
                self._succeed(name)
            survey = self.look()
        if is_owed:
            self._succeed(name)
        return busy

    def _is_last_attempt(self, name: str) -> bool:
        holdup = self._holdups.get(name)
        return (holdup.faults if holdup else 0) + 1 >= self._services.settings.step_attempts

    def _succeed(self, name: str) -> None:
        self._holdups.pop(name, None)
        self._outages.end(name)

    def _leave(self, name: str, error: str | None) -> None:
        """Keep a step's work for whichever process can first do it."""
        self._holdups.setdefault(name, Holdup(name, WHOLE_STEP, now := queue.now(), now, error=error))

    def _fail(self, name: str, error: Exception, seconds: float) -> None:
        self.blocked.add(name)
        self.run.report(name).error = self._errors[name] = cause = describe(error)
        last = self._holdups.get(name) or Holdup(name, WHOLE_STEP, queue.now(), None)
        retry_at = queue.now() + int(pause_after(last.attempts + 1) * SECOND)
        holdup = last._replace(attempts=last.attempts + 1, retry_at=retry_at, error=cause)
        if is_outage(self._steps[name], error):
            self._outages.note(name, cause, seconds)
        else:
            holdup = holdup._replace(faults=last.faults + 1, retry_at=None if self._is_last_attempt(name) else retry_at)
        self._holdups[name] = holdup

    def _move_idle_steps(self, connection: Connection) -> None:
        reached = self.survey.head.sequence
        for name, place in self.survey.places.items():
            if not place.has_any and reached - place.cursor > _IDLE_STRETCH:
                queue.move_cursor(connection, self._owner, name, place.cursor, reached)

    def _save_holdups(self, connection: Connection) -> None:
        for name in self._found.keys() - self._holdups.keys():
            drop_holdup(connection, self._owner, name, WHOLE_STEP)
        for name, holdup in self._holdups.items():
            if holdup != self._found.get(name):
                write_holdup(connection, self._owner, holdup)

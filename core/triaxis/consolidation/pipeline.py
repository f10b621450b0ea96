"""Running the registered steps over one owner's unread changes."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import groupby

from triaxis import plugins
from triaxis.consolidation.outages import Outages
from triaxis.consolidation.run import Run
from triaxis.consolidation.step import Batch, Step
from triaxis.consolidation.turn import Turn
from triaxis.errors import ConfigurationError, describe
from triaxis.ledger.holdups import read_holdups
from triaxis.ledger.survey import Surveyor
from triaxis.services import Services

_LANES = range(20, 900)


class _Unloadable(Step):
    """Stands in for a step that cannot start, so that it fails as any other does and its work is kept."""

    def __init__(self, services: Services, cause: str) -> None:
        super().__init__(services)
        self._cause = cause

    def run(self, batch: Batch) -> None:
        raise ConfigurationError(f"The step cannot be loaded: {self._cause}")


def _load_step(name: str, services: Services) -> Step:
    try:
        step: Step = plugins.load("steps", name)(services)
    except Exception as error:
        return _Unloadable(services, describe(error))
    return step


class Pipeline:
    """The steps that are registered and on, in order. One that fails keeps its place in the log."""

    def __init__(self, services: Services) -> None:
        self._services = services
        steps = {name: _load_step(name, services) for name in plugins.registered("steps") if services.enabled(name)}
        self.steps: dict[str, Step] = dict(sorted(steps.items(), key=lambda item: (item[1].order, item[0])))
        self._wanted = {name: step for name, step in self.steps.items() if step.wanted()}
        self._surveyor = Surveyor({name: (step.listens, step.patience) for name, step in self._wanted.items()})
        self._outages = Outages()

    def work(self, owner: int, run: Run) -> None:
        """Do an owner's job, whose lease the run holds, and give it back."""
        turn, is_done = Turn(self._services, self._wanted, self._surveyor, self._outages, owner, run), False
        try:
            is_done = self._run_until_quiet(turn)
        finally:
            turn.finish(is_done=is_done)

    def is_idle(self, owner: int) -> bool:
        """Say, without a write, whether an owner has no work of any kind."""
        with self._services.database.read() as connection:
            survey = self._surveyor(connection, owner)
            is_busy = survey.is_due or any(place.has_any for place in survey.places.values())
            return not (is_busy or read_holdups(connection, owner))

    def can_run(self, name: str) -> bool:
        """Say whether it is worth this process's while to take up a step's held-up work."""
        if name not in self._wanted or self._outages.resting(name):
            return False
        began = time.monotonic()
        try:
            return self._wanted[name].available()
        except Exception as error:
            self._outages.note(name, describe(error), time.monotonic() - began)
            return False

    def _run_until_quiet(self, turn: Turn) -> bool:
        """Go round until a round finds nothing, since steps make work for each other. Say whether one did."""
        while not turn.run.should_stop():
            requests, busy = turn.survey.requests, self._run_round(turn)
            if turn.look().requests == requests and not busy:
                return not turn.run.should_stop()
        return False

    def _run_round(self, turn: Turn) -> bool:
        if self._services.settings.pipeline != "parallel":
            return self._run_in_order(list(self._wanted), turn)
        busy = False
        for side_by_side, names in groupby(self._wanted, lambda name: self.steps[name].order in _LANES):
            busy |= (self._run_lanes if side_by_side else self._run_in_order)(list(names), turn)
        return busy

    def _run_lanes(self, names: list[str], turn: Turn) -> bool:
        lanes = [list(lane) for _, lane in groupby(names, lambda name: self.steps[name].order // 10)]
        with ThreadPoolExecutor(len(lanes), "triaxis-lane") as pool:
            running = [pool.submit(copy_context().run, self._run_in_order, lane, turn) for lane in lanes]
        return True in [lane.result() for lane in running]

    def _run_in_order(self, names: list[str], turn: Turn) -> bool:
        busy = False
        for name in names:
            if turn.run.should_stop():
                break
            busy |= turn.run_step(name)
            if name in turn.blocked and self._services.settings.pipeline == "serial":
                break
        return busy

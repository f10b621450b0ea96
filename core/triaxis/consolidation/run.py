"""What the turns of one caller, or of the worker, have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from triaxis.model.reports import StepReport


@dataclass
class Run:
    """One go at the queue, by the worker or by a caller."""

    holder: str
    now: datetime
    thorough: bool
    """Whether steps run however few changes they have, and without waiting out a pause after a failure."""
    should_stop: Callable[[], bool] = lambda: False
    reports: dict[str, StepReport] = field(default_factory=dict)

    def report(self, step: str) -> StepReport:
        """Return the running report of a step."""
        if step not in self.reports:
            self.reports[step] = StepReport(name=step)
        return self.reports[step]

"""OpenTelemetry spans and metrics that hold counts and timings, and no user text or ids."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Protocol
from weakref import WeakSet

from opentelemetry import metrics, trace
from opentelemetry.util.types import AttributeValue

from triaxis.errors import StorageError

if TYPE_CHECKING:
    from triaxis.ledger.lag import Lag

# The GenAI conventions for memory are not in the semantic-conventions package.
OPERATION = "gen_ai.operation.name"
RECORD_COUNT = "gen_ai.memory.record.count"
QUERY_TEXT = "gen_ai.memory.query.text"
RECORDS = "gen_ai.memory.records"

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class _Queue(Protocol):
    def lag(self) -> "Lag": ...


queues: WeakSet[_Queue] = WeakSet()
"""Those of the open stores. They are measured only when a provider collects."""


def _observe(figure: Callable[["Lag"], float], _: metrics.CallbackOptions) -> Sequence[metrics.Observation]:
    """Report the worst of the process's queues. A sum would count twice a store that is open twice."""
    figures = []
    for queue in list(queues):
        with suppress(StorageError):
            figures.append(figure(queue.lag()))
    return [metrics.Observation(max(figures))] if figures else []


_tracer = trace.get_tracer("triaxis")
_meter = metrics.get_meter("triaxis")
_duration = _meter.create_histogram(
    "triaxis.operation.duration", "s", "How long operations took.", explicit_bucket_boundaries_advisory=_SECONDS
)
_errors = _meter.create_counter("triaxis.operation.errors", "{error}", "Operations that failed.")
_meter.create_observable_gauge(
    "triaxis.queue.depth", [partial(_observe, lambda lag: lag.depth)], "{user}", "Users with background work waiting."
)
_meter.create_observable_gauge(
    "triaxis.queue.lag", [partial(_observe, lambda lag: lag.seconds)], "s", "How long the oldest work has waited."
)
_meter.create_observable_gauge(
    "triaxis.queue.set_aside", [partial(_observe, lambda lag: lag.set_aside)], "{job}", "Work that awaits a retry."
)


@contextmanager
def span(name: str, attributes: Mapping[str, AttributeValue] | None = None) -> Iterator[trace.Span]:
    """Open a span, and time it. A failure is recorded by its type alone, because its message may quote a memory."""
    labels, began = {"triaxis.operation": name}, perf_counter()
    with _start(f"triaxis.{name}", attributes) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            _errors.add(1, labels | {"error.type": type(error).__name__})
            raise
        finally:
            _duration.record(perf_counter() - began, labels)


def _start(name: str, attributes: Mapping[str, AttributeValue] | None) -> AbstractContextManager[trace.Span]:
    # A recall opens nine spans, and even those that go nowhere would cost it a twentieth of its time.
    if isinstance(_tracer, trace.ProxyTracer) and isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return nullcontext(trace.INVALID_SPAN)
    return _tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    )

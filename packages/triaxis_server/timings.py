"""The time that each part of a recall takes, read from the spans that the core opens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

_milliseconds: ContextVar[dict[str, float] | None] = ContextVar("milliseconds", default=None)


class _Stopwatch(SpanProcessor):
    def on_end(self, span: ReadableSpan) -> None:
        times = _milliseconds.get()
        if times is not None and span.name.startswith("triaxis.") and span.start_time and span.end_time:
            name = span.name.rpartition(".")[2]
            times[name] = times.get(name, 0.0) + (span.end_time - span.start_time) / 1e6


@cache
def _listen_to(provider: TracerProvider) -> None:
    provider.add_span_processor(_Stopwatch())


def record_spans() -> None:
    """Give the process a tracer provider that exports nothing, unless it has one. Only its owner should call this."""
    if not isinstance(trace.get_tracer_provider(), TracerProvider):
        trace.set_tracer_provider(TracerProvider())


@contextmanager
def timed() -> Iterator[dict[str, float]]:
    """Collect the milliseconds of the block's spans, by name. There are none unless the process records spans."""
    if isinstance(provider := trace.get_tracer_provider(), TracerProvider):
        _listen_to(provider)
    times: dict[str, float] = {}
    token = _milliseconds.set(times)
    try:
        yield times
    finally:
        _milliseconds.reset(token)

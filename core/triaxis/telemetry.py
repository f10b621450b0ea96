"""OpenTelemetry spans that hold counts and timings, and no user text."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.util.types import AttributeValue

# The GenAI conventions for memory are not in the semantic-conventions package.
OPERATION = "gen_ai.operation.name"
RECORD_COUNT = "gen_ai.memory.record.count"
QUERY_TEXT = "gen_ai.memory.query.text"
RECORDS = "gen_ai.memory.records"

_tracer = trace.get_tracer("triaxis")


@contextmanager
def span(name: str, attributes: Mapping[str, AttributeValue] | None = None) -> Iterator[trace.Span]:
    """Open a span. A failure is recorded by its type alone, because its message may quote a memory."""
    with _tracer.start_as_current_span(
        f"triaxis.{name}", attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            raise

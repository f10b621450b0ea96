"""Spans hold counts and timings, and user text only on request."""

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from triaxis import InvalidInputError, telemetry


@pytest.fixture
def spans(monkeypatch):
    # The global provider can be set only once in a process.
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(telemetry, "_tracer", provider.get_tracer("triaxis"))
    return exporter.get_finished_spans


async def test_each_operation_has_a_span_and_each_channel_a_child(memory, spans):
    memory.add("figs", user_id="ana", wait=True)
    memory.list(user_id="ana")
    memory.get("id", user_id="ana")
    found = await memory.arecall("figs", user_id="ana")
    by_name = {span.name.removeprefix("triaxis."): span for span in spans()}
    assert {"add", "consolidate", "step.embed", "list", "get"} <= by_name.keys()
    assert by_name["recall"].attributes["gen_ai.memory.record.count"] == len(found.hits)
    for channel in ("vector", "keyword", "time"):
        assert by_name[f"channel.{channel}"].parent.span_id == by_name["recall"].context.span_id


@pytest.mark.parametrize("trace_text", [False, True])
def test_text_is_traced_only_on_request(open_memory, spans, trace_text):
    memory = open_memory(trace_text=trace_text)
    memory.add("plumtree", user_id="plumtree", metadata={"word": "plumtree"}, wait=True)
    memory.recall("plumtree", user_id="plumtree")
    with pytest.raises(InvalidInputError):
        memory.add("figs", user_id="ana", at="plumtree")
    assert spans()[-1].attributes["error.type"] == "InvalidInputError"
    assert any("plumtree" in span.to_json() for span in spans()) == trace_text

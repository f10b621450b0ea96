"""OpenTelemetry metrics, in a process of their own since a provider can be set only once."""

import json

from tests.support import run_python

APP = """
import sys
from contextlib import suppress
from opentelemetry import metrics
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from tests.support import HashingEmbedder
from triaxis import InvalidInputError, Memory

with Memory(sys.argv[1], embedder=HashingEmbedder(), settings={"worker": False, "drain_seconds": 0}) as memory:
    memory.add("before there is a provider", user_id="plumtree")
    metrics.set_meter_provider(MeterProvider([reader := InMemoryMetricReader()]))
    memory.add("plumtree", user_id="plumtree too", session_id="plumtree")
    for _ in range(3):
        memory.recall("plumtree", user_id="plumtree")
    with suppress(InvalidInputError):
        memory.add("figs", user_id="plumtree", at="plumtree")
    print(reader.get_metrics_data().to_json())
"""


def test_metrics_give_latency_traffic_errors_and_depth_and_name_no_user(folder):
    printed = run_python(APP, folder)
    [scope] = json.loads(printed)["resource_metrics"][0]["scope_metrics"]
    points = {metric["name"].removeprefix("triaxis."): metric["data"]["data_points"] for metric in scope["metrics"]}
    calls = {point["attributes"]["triaxis.operation"]: point for point in points["operation.duration"]}
    assert (calls["add"]["count"], calls["recall"]["count"], calls["recall"]["sum"] > 0) == (2, 3, True)
    [error] = points["operation.errors"]
    assert (error["value"], error["attributes"]) == (1, {"triaxis.operation": "add", "error.type": "InvalidInputError"})
    assert (points["queue.depth"][0]["value"], points["queue.set_aside"][0]["value"]) == (2, 0)
    assert points["queue.lag"][0]["value"] > 0
    assert "plumtree" not in printed

"""The pipeline's modes, its switches and its audit records."""

import re
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import pytest

import triaxis
from tests.knowledge.telling import believed, tell
from tests.support import eventually
from triaxis import ConfigurationError, plugins
from triaxis.consolidation import turn
from triaxis.extend import Step
from triaxis.services import Part
from triaxis.switches import known_switches


@pytest.fixture
def install(monkeypatch, open_memory):
    def install(name, order, work):
        step = type(name, (Step,), {"order": order, "run": lambda self, batch: work() and None})
        monkeypatch.setitem(plugins.registered("steps"), name, SimpleNamespace(load=lambda: step))

    return install


@pytest.mark.parametrize(("mode", "facts"), [("tolerant", 1), ("parallel", 1), ("serial", 0)])
def test_only_the_serial_mode_stops_at_a_failure(open_memory, install, mode, facts):
    install("broken", 15, lambda: int("PLUMTREE"))
    memory = open_memory(pipeline=mode)
    assert not memory.add("I keep bees", user_id="ana", wait=True).consolidation.ok
    assert len(believed(memory)) == facts
    assert memory.audit(user_id="ana")[0].details["errors"] == {"broken": "ValueError"}


def test_the_parallel_mode_runs_lanes_side_by_side(open_memory, install):
    meeting = Barrier(2, timeout=10)
    install("left", 100, meeting.wait)
    install("right", 200, meeting.wait)
    tell(open_memory(pipeline="parallel"), "figs")


def test_a_step_that_was_off_catches_up_when_it_is_on(open_memory):
    tell(off := open_memory(disabled=["extract_facts"]), "I keep bees")
    assert believed(off) == []
    open_memory().consolidate()
    assert believed(off) == ["I keep bees"]


def test_an_unknown_name_is_refused_with_the_known_ones(open_memory):
    with pytest.raises(ConfigurationError, match=r"'extract_fact'.*extract_facts"):
        open_memory(disabled=["extract_fact"])


def test_every_mechanism_can_be_turned_off_by_name():
    source = "".join(file.read_text() for file in Path(triaxis.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'enabled\("(\w+)"\)', source)) - known_switches() == set()


@pytest.mark.parametrize("worker", [True, False])
def test_buffers_are_flushed_before_work(open_memory, worker):
    class Buffer(Part):
        flushed = False

        def flush(self):
            self.flushed = True

    memory = open_memory(worker=worker)
    buffer = memory.services.part(Buffer)
    if not worker:
        memory.consolidate()
    eventually(lambda: buffer.flushed)


def test_each_run_that_did_something_leaves_a_bounded_record_without_text(memory, monkeypatch):
    monkeypatch.setattr(turn, "_RUNS_KEPT", 3)
    tell(memory, "I live in Plumtree")
    memory.consolidate()
    (record,) = memory.audit(user_id="ana")
    assert (record.action, record.details["steps"]["extract_facts"]["facts"]) == ("consolidate", 1)
    assert "plumtree" not in record.model_dump_json().lower()
    for _ in range(4):
        tell(memory, "figs")
    assert len(memory.audit(user_id="ana", action="consolidate")) == 3
    assert memory.audit(user_id="ben") == memory.audit(user_id="ana", action="forget") == []

"""The worker, `consolidate`, and steps that others plug in."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.support import eventually
from triaxis import plugins
from triaxis.extend import Step


@pytest.fixture
def open_memory(open_memory):
    """Recall embeds nothing here, so that `unembedded` shows what background work has done."""
    return lambda **settings: open_memory(recall_backlog=0, vector_index=None, **settings)


@pytest.fixture
def install(monkeypatch):
    return lambda load: monkeypatch.setitem(plugins.registered("steps"), "theirs", SimpleNamespace(load=load))


def unembedded(memory, user_id="ana"):
    return memory.recall("figs", user_id=user_id).unembedded


def step(report, name):
    return next(step for step in report.steps if step.name == name)


def recording(seen, faults=()):
    class Recording(Step):
        order = 1
        batch_size = 4

        def run(self, batch):
            if faults:
                raise faults[0]
            said = [row.text for row in batch.memories if row.layer == "episodic"]
            return lambda writer: seen.extend(said)

    return Recording


def test_the_worker_embeds_unasked(open_memory):
    memory = open_memory(worker=True)
    memory.add("figs", user_id="ana")
    eventually(lambda: unembedded(memory) == 0)


@pytest.mark.parametrize("worker", [True, False])
def test_close_drains(open_memory, worker):
    with open_memory(worker=worker, drain_seconds=30) as memory:
        memory.add("figs", user_id="ana")
    assert unembedded(open_memory()) == 0


def test_work_outlives_its_process_and_is_done_for_the_user_asked(open_memory):
    with open_memory() as memory:
        memory.add("figs", user_id="ana")
        memory.add("figs", user_id="ben")
    memory = open_memory()
    assert step(memory.consolidate(user_id="ana"), "embed").processed >= 1
    assert (unembedded(memory), unembedded(memory, "ben")) == (0, 1)
    assert step(memory.consolidate(user_id="ana"), "embed").processed == 0


def test_a_failing_step_keeps_its_work_and_holds_up_no_other(open_memory, install):
    seen, faults = [], [ValueError("PLUMTREE")]
    install(lambda: recording(seen, faults))
    memory = open_memory()
    report = memory.add("figs", user_id="ana", wait=True).consolidation
    assert (report.ok, step(report, "theirs").error, unembedded(memory)) == (False, "ValueError", 0)
    faults.clear()
    assert memory.consolidate().ok
    assert seen == ["figs"]


def test_a_step_that_cannot_be_imported_holds_up_no_other(open_memory, install):
    install(lambda: __import__("a_package_that_is_missing"))
    memory = open_memory()
    report = memory.add("figs", user_id="ana", wait=True).consolidation
    assert "ModuleNotFoundError" in step(report, "theirs").error
    assert unembedded(memory) == 0


def test_new_messages_do_not_wait_out_a_failing_steps_pause(open_memory, install):
    install(lambda: recording([], [ValueError()]))
    with open_memory(drain_seconds=30) as memory:
        for _ in range(8):
            memory.add("figs", user_id="ana", wait=True)
        memory.add("more figs", user_id="ana")
    assert unembedded(open_memory()) == 0


def test_racing_writers_and_workers_do_each_piece_of_work_once(open_memory, install):
    seen, said = [], [f"figs {number}" for number in range(24)]
    install(lambda: recording(seen))
    stores = [open_memory(worker=True), open_memory(worker=True)]
    with ThreadPoolExecutor(6) as pool:
        added = list(pool.map(lambda n: stores[n % 2].add(said[n], user_id="ana", wait=True), range(len(said))))
    assert all(each.consolidation.ok for each in added)
    assert sorted(seen) == sorted(said)


def test_add_and_recall_run_no_step(open_memory, install):
    seen = []
    install(lambda: recording(seen))
    memory = open_memory()
    memory.add("figs", user_id="ana")
    memory.recall("figs", user_id="ana")
    assert seen == []
    memory.add("bees", user_id="ana", wait=True)
    assert seen == ["figs", "bees"]

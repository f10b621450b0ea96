"""Leases, order, retries, and work that is set aside or handed over."""

from functools import partial
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event, text

from tests.servers.postgres import running_postgres
from tests.support import eventually
from triaxis.consolidation import reader
from triaxis.errors import LlmError
from triaxis.extend import Step
from triaxis.ledger import queue
from triaxis.ledger.owners import head_of
from triaxis.ledger.schema.memories import vectors

pytestmark = pytest.mark.folder_only  # these tests choose their own database


@pytest.fixture
def open_store(open_memory, place):
    return partial(open_memory, place, vector_index=None)


def recording(seen, before=lambda said: None):
    class Recording(Step):
        order = 1
        batch_size = 4

        def run(self, batch):
            said = [row.text for row in batch.memories if row.layer == "episodic"]
            before(said)
            return lambda writer: seen.extend(said)

    return Recording


def choking_on(poison):
    def before(said):
        if poison.intersection(said):
            raise ValueError(said)

    return before


def claim(memory, holder, seconds=60):
    with memory.services.database.write() as connection:
        return queue.claim(connection, holder, seconds)


def job(memory):
    with memory.services.database.read() as connection:
        return connection.execute(text("SELECT * FROM jobs")).one()


def test_a_live_holder_keeps_its_lease_through_a_slow_step(open_store, install, hurried):
    seen, began, may_end = [], Event(), Event()
    install(recording(seen, lambda said: (began.set(), may_end.wait(60))))
    memory = open_store(worker=True, lease_seconds=1)
    memory.add("figs", user_id="ana")
    assert began.wait(30)
    first = job(memory)
    eventually(lambda: queue.now() > first.held_until and job(memory).held_until > queue.now() + 500_000)
    assert (claim(memory, "rival"), job(memory).holder) == (None, first.holder)
    may_end.set()
    eventually(lambda: seen == ["figs"])


def test_a_dead_holders_job_goes_to_another_and_it_cannot_give_that_back(open_store, hurried):
    memory = open_store()
    memory.add("figs", user_id="ana")
    owner = claim(memory, "dead", seconds=0.2)
    eventually(lambda: claim(memory, "heir") == owner)
    with memory.services.database.write() as connection:
        assert not queue.release(connection, owner, "dead", served=job(memory).requests, attempts=0, error=None)
    assert job(memory).holder == "heir"


def test_jobs_are_claimed_oldest_first_and_each_by_one_holder(open_store):
    memory = open_store()
    for user_id in ("ana", "ben", "ana"):
        memory.add("figs", user_id=user_id)
    assert [claim(memory, holder) for holder in "abc"] == [1, 2, None]


@pytest.mark.xdist_group("postgres")
def test_a_claim_passes_over_a_locked_row(open_memory):
    memory = open_memory(running_postgres().place(), vector_index=None)
    for user_id in ("ana", "ben"):
        memory.add("figs", user_id=user_id)
    with memory.services.database.read() as other:
        other.exec_driver_sql("BEGIN")
        other.exec_driver_sql("SELECT 1 FROM jobs WHERE owner = 1 FOR UPDATE")
        assert claim(memory, "worker") == 2
        other.exec_driver_sql("ROLLBACK")


def test_a_request_during_a_turn_keeps_the_job_due(open_store):
    memory = open_store()
    memory.add("figs", user_id="ana")
    owner, served = claim(memory, "worker"), job(memory).requests
    with memory.services.database.write() as connection:
        queue.enqueue(connection, owner)
        queue.release(connection, owner, "worker", served=served, attempts=0, error=None)
    assert claim(memory, "worker") == owner


def test_several_workers_keep_each_users_work_in_order(open_store, install, hurried):
    seen, said = [], [f"{user_id} {number:02}" for number in range(10) for user_id in ("ana", "ben")]
    install(recording(seen))
    stores = [open_store(worker=True) for _ in range(3)]
    for number, message in enumerate(said):
        stores[number % 3].add(message, user_id=message[:3])
    eventually(lambda: stores[0].health().queue.depth == 0)
    assert sorted(seen, key=lambda message: message[:3]) == sorted(said)


def test_the_worker_sets_aside_only_the_poison_and_retry_brings_it_back(open_store, install, hurried):
    seen, poison = [], {"PLUMTREE"}
    install(recording(seen, choking_on(poison)))
    memory = open_store(worker=True, step_attempts=3)
    added = memory.add(["one", "PLUMTREE", "three", "four", "five"], user_id="ana")
    eventually(lambda: seen == ["one", "three", "four", "five"])
    health = memory.health()
    [work] = health.queue.set_aside
    assert (work.user_id, work.step, [work.memory_id]) == ("ana", "theirs", added.stored[1].memory_ids)
    assert (health.ok, work.error, "PLUMTREE" in health.model_dump_json()) == (False, "ValueError", False)

    assert not memory.retry().ok
    assert memory.health().queue.set_aside[0].attempts == work.attempts + 1
    poison.clear()
    assert memory.retry(user_id="ana").ok and memory.retry().ok
    assert (seen.count("PLUMTREE"), memory.health().ok) == (1, True)


@settings(max_examples=6)
@given(poisoned=st.sets(st.integers(0, 8)))
def test_each_change_is_applied_once_or_set_aside(open_memory, tmp_path_factory, install, poisoned):
    seen, said = [], [f"note {number}" for number in range(9)]
    poison = {said[number] for number in poisoned}
    install(recording(seen, choking_on(poison)))
    with open_memory(tmp_path_factory.mktemp("poison"), vector_index=None, step_attempts=1) as memory:
        memory.add(said, user_id="ana", wait=True)
        assert seen == [message for message in said if message not in poison]
        assert memory.health().queue.set_aside_count == len(poison)
        poison.clear()
        assert (memory.repair().ok, sorted(seen)) == (True, said)


def test_a_step_that_fails_on_everything_is_set_aside_whole(open_store, install, monkeypatch):
    monkeypatch.setattr(reader, "_MOST_SET_ASIDE", 2)
    seen, said = [], [f"note {number}" for number in range(6)]
    install(recording(seen, choking_on(poison := set(said))))
    memory = open_store(step_attempts=1)
    memory.add(said, user_id="ana", wait=True)
    assert sorted(work.memory_id is None for work in memory.health().queue.set_aside) == [False, False, True]
    poison.clear()
    assert (memory.consolidate().ok, seen) == (False, [])
    assert (memory.retry().ok, seen) == (True, said)


def test_a_row_that_the_ledger_refuses_is_poison_and_no_outage(open_store, install):
    class Careless(Step):
        def run(self, batch):
            return lambda writer: writer.insert(vectors, {"number": 0, "vector": None})

    install(Careless)
    memory = open_store(step_attempts=1)
    memory.add("figs", user_id="ana", wait=True)
    assert memory.health().queue.set_aside_count == 1


def test_erasing_the_poison_clears_it(open_store, install):
    install(recording([], choking_on({"figs"})))
    memory = open_store(step_attempts=1)
    added = memory.add(["figs", "bees"], user_id="ana", wait=True)
    memory.forget(user_id="ana", ids=added.stored[0].message_id)
    assert memory.health().ok and memory.retry().ok


def test_an_outage_sets_nothing_aside_and_heals_unaided(open_store, install, hurried):
    seen, tries, is_up = [], [], Event()

    def ask(said):
        tries.append(said)
        if not is_up.is_set():
            raise LlmError("It is down.")

    install(recording(seen, ask))
    memory = open_store(worker=True, step_attempts=1)
    memory.add("figs", user_id="ana")
    eventually(lambda: len(tries) > 3)
    waiting = memory.health().queue
    assert (waiting.retrying, waiting.depth, waiting.set_aside) == ({"theirs": "LlmError: It is down."}, 1, [])
    is_up.set()
    eventually(lambda: seen == ["figs"] and memory.health().ok)


def test_a_dead_backend_is_not_tried_once_for_every_user(open_store, install, monkeypatch):
    monkeypatch.setattr("triaxis.consolidation.outages.pause_after", lambda failures: 600)
    tries = []

    def ask(said):
        tries.append(said)
        raise ConnectionError

    install(recording([], ask))
    with open_store(drain_seconds=60) as memory:
        for user_id in "abcde":
            memory.add("figs", user_id=user_id)
    memory = open_store()
    assert (len(tries), memory.health().queue.depth, memory.stats().unembedded) == (1, 5, 0)


def fed(memory):
    with memory.services.database.read() as connection:
        head = head_of(connection, 1)
        return not queue.unread_changes(connection, head, "index_vectors", "embedded")


@pytest.mark.parametrize("owner_exits", [False, True])
def test_work_for_embedded_chroma_reaches_the_process_that_owns_it(open_memory, hurried, owner_exits):
    owner = open_memory()
    assert owner.services.indexing.reconcile()
    other = open_memory(worker=owner_exits)
    other.add("figs", user_id="ana", wait=True)
    assert (fed(other), other.health().queue.depth) == (False, 1)
    if owner_exits:
        owner.close()
    else:
        owner._worker.start()
    eventually(lambda: fed(other) and other.health().queue.depth == 0)
    heir = other if owner_exits else owner
    assert heir.services.indexing.search(1, heir.services.embeddings.query("figs"), 5)


def test_steps_with_nothing_to_read_cost_no_query_of_their_own(open_store):
    memory, sent = open_store(), []
    memory.add("figs", user_id="ana", wait=True)
    with memory.services.database.read() as connection:
        event.listen(connection.engine, "before_cursor_execute", lambda *details: sent.append(details[2]))
    memory.consolidate(user_id="ana")
    assert sum("changes" in statement or "cursors" in statement for statement in sent) == 2  # before and after


def test_a_step_for_rare_changes_does_not_fall_ever_further_behind(open_store):
    memory = open_store()
    memory.add([f"note {number}" for number in range(100)], user_id="ana", wait=True)
    with memory.services.database.read() as connection:
        assert queue.read_cursors(connection, 1)["summarise_profile"] == head_of(connection, 1).sequence

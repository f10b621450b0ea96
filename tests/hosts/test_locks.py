"""On PostgreSQL an owner's writes take turns, and different owners' do not."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from tests.support import archived
from triaxis import StorageError
from triaxis.checkpoints.records import Address
from triaxis.items.records import Put
from triaxis.items.writing import draft, write_drafts
from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.locks import lock_store
from triaxis.ledger.owners import ensure_head
from triaxis.ledger.rows import new_id
from triaxis.ledger.schema.memories import memories, messages

pytestmark = [pytest.mark.xdist_group("hosts"), pytest.mark.folder_only]


@pytest.fixture
def hosts(open_memory, postgres):
    """Two clients of one store. The second soon gives up waiting."""
    place = postgres.place()
    return open_memory(place), open_memory(place, lock_seconds=0.3)


def busy():
    return pytest.raises(StorageError, match="busy")


@pytest.mark.parametrize("is_new", [True, False])
def test_reading_a_head_holds_up_that_owner_alone(hosts, is_new):
    first, second = hosts
    if not is_new:
        first.add("hello", user_id="ana")
    with first.services.database.write() as connection:
        ensure_head(connection, "ana")
        assert second.add("hello", user_id="ben", wait=True).consolidation.ok
        with busy():
            second.add("hello", user_id="ana")
        with busy(), second.services.database.write() as other:
            lock_store(other)
    assert second.add("hello", user_id="ana").stored


def test_a_change_to_all_owners_holds_up_its_own_store_alone(hosts, open_memory, postgres):
    first, second = hosts
    with first.services.database.write() as connection:
        lock_store(connection)
        with busy():
            second.add("hello", user_id="ana")
        assert open_memory(postgres.place()).add("hello", user_id="ana").stored


def test_a_thread_holds_up_no_other(hosts):
    first, second = hosts
    empty = {"body": b"", "metadata": b"", "values": {}}
    with first.checkpoints._threads.write("one"):
        second.checkpoints.put(Address("two", "", "1"), **empty)
        with busy():
            second.checkpoints.put(Address("one", "", "1"), **empty)


def test_a_search_sees_namespaces_whose_writes_commit_out_of_order(hosts):
    first, second = hosts

    def found():
        return {item.key: item.value["n"] for item in second.items.search(("users",), where={"kind": "note"})}

    def note(user, number):
        return Put(("users", user), user, {"kind": "note", "n": number})

    first.items.write([note("ana", 1), note("ben", 1)])
    with first.services.database.write() as connection:
        write_drafts(connection, [draft(note("ana", 2), 0)])
        second.items.write([note("ben", 2)])
        assert found() == {"ana": 1, "ben": 2}
        with busy():
            second.items.write([note("ana", 3)])
    assert found() == {"ana": 2, "ben": 2}


def test_racing_writers_lose_nothing_and_store_nothing_twice(open_memory, postgres):
    place = postgres.place()
    clients = [open_memory(place) for _ in range(3)]

    def write(number):
        memory = clients[number % 3]
        with memory.services.database.write() as connection:
            if not (key := read_info(connection, "key")):
                write_info(connection, "key", key := new_id())
        memory.add([{"role": "user", "content": f"note {n}", "id": str(n)} for n in (number, 99)], user_id="ana")
        spaces = ["ab", "ba"][number % 2]
        memory.items.write([Put((space,), key, {"n": number}) for space in spaces for key in ("shared", str(number))])
        assert memory.consolidate().ok
        return key

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(write, range(18)))) == 1
    assert len(archived(clients[0])) == 19
    assert len(clients[0].items.search((), where={"n": {"$gte": 0}}, limit=99)) == 38
    with clients[0].services.database.read() as connection:
        numbers = [number for table in (messages, memories) for number in connection.scalars(select(table.c.number))]
    assert len(numbers) == len(set(numbers))

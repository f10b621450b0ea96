"""Stores written by every format so far open whole."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from tests.operations.make_format_fixture import FIXTURES, LAST_DAY, LEDGER, UNFINISHED, contents, open_store
from tests.support import Clock, texts
from triaxis.ledger.migrations import FORMAT_VERSION
from triaxis.ledger.schema import metadata

pytestmark = pytest.mark.folder_only  # these tests choose their own database


def unpack(version, folder):
    fixture = json.loads(gzip.decompress((FIXTURES / f"format-{version}.json.gz").read_bytes()))
    folder.mkdir()
    with closing(sqlite3.connect(folder / LEDGER)) as database:
        database.executescript("\n".join(fixture["sql"]))
    return fixture["contents"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_opens_whole_and_goes_on_working(folder, version):
    expected = unpack(version, folder)
    with open_store(folder, Clock(LAST_DAY)) as memory:
        assert contents(memory) == expected
        assert (memory.stats().unembedded > 0, memory.consolidate().ok) == (True, True)
        assert (memory.stats().unembedded, memory.health(deep=True).ok) == (0, True)

        assert UNFINISHED in texts(memory.recall("What is the boat called?", user_id="ben").hits)
        assert memory.recall("refunds", user_id="ana", spaces="handbook").spaces
        assert memory.predict("I'm stressed", user_id="ana")
        assert "Marta" in [entity.name for entity in memory.entities(user_id="ana")]
        assert memory.items.search(("notes",), query="green tea")[0].score > 0

        memory.add("I moved to Leeds.", user_id="ana", wait=True)
        current = " ".join(texts(memory.facts(user_id="ana")))
        assert ("Leeds" in current, "Porto" in current) == (True, False)


def test_the_current_formats_fixture_has_every_column_and_a_row_in_every_table(folder):
    unpack(FORMAT_VERSION, folder)
    with closing(sqlite3.connect(folder / LEDGER)) as database:
        rows = {name: database.execute(f'SELECT * FROM "{name}"') for name in metadata.tables}
        assert [name for name, found in rows.items() if not found.fetchone()] == []
        for name, found in rows.items():
            assert {column[0] for column in found.description} == set(metadata.tables[name].c.keys())

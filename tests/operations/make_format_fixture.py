"""Write a small store in the current format, which every later version must open whole.

    python -m tests.operations.make_format_fixture

Run it once for each new format. The fixture of a format that has been released is never written again.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.support import Clock
from triaxis import Memory
from triaxis.checkpoints import Address, Append, Blob, Write
from triaxis.items import Put
from triaxis.ledger.migrations import FORMAT_VERSION
from triaxis_eval.domains import topic_text
from triaxis_eval.stress.parts import WordEmbedder

FIXTURES = Path(__file__).parent / "formats"
LEDGER = "ledger.sqlite3"
LAST_DAY = datetime(2025, 7, 15, 12, tzinfo=UTC)
USERS = ("ana", "ben")
UNFINISHED = "The boat is called Petrel."

_STORY = [
    "I live in Ghent.",
    "My sister Marta works at Siemens in Munich.",
    "When I'm stressed I go running.",
    "I moved to Porto last week.",
    "Remember this, it is very important: I am allergic to peanuts!",
    "I was stressed, so I went for a run.",
    "金沢に行きたいです。",
]


def open_store(folder, clock, embedder=None):
    settings = {"worker": False, "drain_seconds": 0, "vector_index": None}
    return Memory(folder, embedder=embedder or WordEmbedder(), settings=settings, clock=clock)


def contents(memory):
    """Return what a user of the public API can read back, less the fields that are worked out when read."""

    def fields(records, *names):
        return sorted([str(getattr(record, name)) for name in names] for record in records)

    def of_user(user_id):
        layers = ("archival", "episodic", "semantic", "personal", "procedural")
        pages = (memory.list(user_id=user_id, where={"layer": layer}, limit=1000).items for layer in layers)
        records = [record for page in pages for record in page]
        return {
            "records": fields(records, "id", "layer", "origin", "at", "text", "message_ids", "metadata", "superseded"),
            "facts": fields(memory.facts(user_id=user_id, history=True), "id", "slot", "value", "valid_to"),
            "blocks": fields(memory.blocks(user_id=user_id), "name", "text"),
            "domains": fields(memory.domains(user_id=user_id), "id", "size"),
            "audit": fields(memory.audit(user_id=user_id), "action", "at"),
        }

    saved = memory.checkpoints.get("trip", "")
    blobs = [saved.values["plan"], saved.writes[0].value, *memory.checkpoints.transcript("trip", "", "chat")]
    return {user_id: of_user(user_id) for user_id in memory.users()} | {
        "checkpoint": [saved.body.decode(), *(blob.data.decode() for blob in blobs)],
        "items": fields(memory.items.search(()), "namespace", "key", "value"),
    }


def _converse(memory, clock):
    chance = Random(0)
    notes = [topic_text(chance, topic) for topic in ("cooking", "money", "guitar", "dog") for _ in range(12)]
    memory.add(notes, user_id="ana", session_id="notes", agent_id="scribe", metadata={"kind": "note"}, wait=True)
    for number, said in enumerate(_STORY):
        clock.advance(days=1)
        memory.add({"role": "user", "id": f"m{number}", "content": said}, user_id="ana", session_id="chat", wait=True)
    for _ in range(5):
        clock.advance(days=1)
        for query in (_STORY[4], "I'm so stressed today", notes[0]):
            found = memory.recall(query, user_id="ana")
        memory.feedback(found.id, "helpful", user_id="ana")
        memory.consolidate()
    memory.set_block("persona", "Answer briefly.", user_id="ana")
    memory.add("I keep bees.", user_id="ben", expires=timedelta(days=3650))
    memory.add("Something to forget.", user_id="ben", session_id="erased")
    memory.forget(user_id="ben", session_id="erased")
    memory.add_knowledge("Refunds take five days.", space="handbook")


def _use_frameworks(memory):
    address, chat = Address("trip", "", "1"), Append("chat", 0, [Blob.of("text", b"Hello")])
    values = {"plan": Blob.of("text", b"Sail north"), "messages": chat}
    memory.checkpoints.put(address, body=b"{}", metadata=b"{}", values=values, run_id="run", user_id="ana")
    memory.checkpoints.put_writes(address, [Write("", "task", 0, "plan", Blob.of("text", b"Sail south"))])
    memory.items.write([Put(("notes", "ana"), "tea", {"text": "Green tea, no sugar"}, user_id="ana")])


def _down(texts):
    raise ConnectionError


def main():
    clock = Clock()
    with TemporaryDirectory() as folder:
        with open_store(folder, clock) as memory:
            _converse(memory, clock)
            _use_frameworks(memory)
            assert memory.consolidate().ok
        clock.now = LAST_DAY
        with open_store(folder, clock, _down) as memory:  # leaves work in the queue
            memory.add(UNFINISHED, user_id="ben", wait=True)
        with open_store(folder, clock) as memory:
            expected = contents(memory)
        with closing(sqlite3.connect(Path(folder, LEDGER))) as database:
            fixture = {"sql": list(database.iterdump()), "contents": expected}
    FIXTURES.mkdir(exist_ok=True)
    packed = gzip.compress(json.dumps(fixture, indent=0).encode(), mtime=0)
    (FIXTURES / f"format-{FORMAT_VERSION}.json.gz").write_bytes(packed)


if __name__ == "__main__":
    main()

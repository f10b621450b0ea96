"""How long recall, writes, start-up and bulk import take."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from triaxis import Memory, OnnxEmbedder
from triaxis_eval.bench.peers import USER, Message, Peer, Triaxis, loaded
from triaxis_eval.bench.timing import Figures, race, summary, time_once
from triaxis_eval.corpus import conversation, queries

_QUERIES = 220
_BULK_MESSAGES = 5000

# A new process, so that nothing is imported or cached yet.
_COLD_START = """
import json, resource, sys, time
began = time.perf_counter()
from triaxis import Memory
imported = time.perf_counter()
with Memory(sys.argv[1]) as memory:
    memory.recall("Where did we go on holiday?", user_id=sys.argv[2])
    recalled = time.perf_counter()
    memory.warm(user_id=sys.argv[2])
    memory.recall("What did the doctor say?", user_id=sys.argv[2])
    resident = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
print(json.dumps([imported - began, recalled - began, resident / 1e6]))
"""


def at_size(data: Path, size: int) -> dict[str, Figures]:
    """Time every system that can hold this many memories of one user. No query or message is used twice."""
    asked = queries(data)
    with loaded(conversation(data, size)) as peers:
        recalls = race({name: peer.search for name, peer in peers.items()}, asked[:_QUERIES])
        writers = {name: peer for name, peer in peers.items() if name in ("Triaxis", "LangGraph SqliteStore", "mem0")}
        said = [{"id": f"new{n}", "role": "user", "content": text} for n, text in enumerate(asked[_QUERIES:])]
        turns = race({name: partial(_turn, peer) for name, peer in writers.items()}, said[:_QUERIES])
        writes = race({name: partial(_write, peer) for name, peer in writers.items()}, said[_QUERIES : 2 * _QUERIES])
        ours = peers["Triaxis"]
        assert isinstance(ours, Triaxis)
        ours.memory.consolidate()
        ours.memory.close()
        start = _cold_start(ours.folder)
        with Memory(ours.folder, embedder=ours.embeddings) as memory:
            erasures = [time_once(lambda id: memory.forget(user_id=USER, ids=[id]), f"m{n * 60}") for n in range(7)]
    return {
        f"recall, {size:,}": recalls,
        f"add, {size:,}": writes,
        f"chat turn, {size:,}": turns,
        f"forget, {size:,}": {"Triaxis": summary(erasures)},
        f"new process, {size:,}": start,
    }


def bulk_import(data: Path) -> Figures:
    """Compare the rate of adding and consolidating with that of the embedder alone."""
    messages = conversation(data, _BULK_MESSAGES)
    embedder = OnnxEmbedder()
    embedder.load()
    alone = time_once(embedder.embed_documents, [message["content"] for message in messages])
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        began = perf_counter()
        memory.add(messages, user_id=USER)
        report = memory.consolidate()
        everything = perf_counter() - began
    later = sum(step.seconds for step in report.steps[[step.name for step in report.steps].index("embed") + 1 :])
    seconds = {"embedder alone": alone, "until searchable": everything - later, "until consolidated": everything}
    return {
        name: {"messages/s": round(len(messages) / took), "of the embedder's": round(alone / took, 2)}
        for name, took in seconds.items()
    }


def _write(peer: Peer, message: Message) -> None:
    peer.add([message])


def _turn(peer: Peer, message: Message) -> None:
    peer.add([message])
    peer.search(message["content"])


def _cold_start(folder: Path) -> Figures:
    command = [sys.executable, "-c", _COLD_START, str(folder), USER]
    runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(3)]
    imported, recalled, resident = (round(median(values), 2) for values in zip(*runs, strict=True))
    return {"Triaxis": {"import s": imported, "first recall s": recalled, "resident MB": round(resident)}}

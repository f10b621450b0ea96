"""The domain axis: how well routing keeps a query's neighbours, and how domains live through a year."""

import gzip
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import orjson

from triaxis import Memory
from triaxis.arrays import Ints, top
from triaxis.ledger.domains import NOWHERE, Placements, read_placements
from triaxis.ledger.owners import Head, find_head
from triaxis.ledger.vectors import read_vectors
from triaxis.model.domains import domain_id
from triaxis_eval.corpus import conversation
from triaxis_eval.datasets import RECALL_SETS, Question, read_set

_USER = "user"
_SETTINGS = {"worker": False, "vector_index": None}
_NEIGHBOURS = 10
_EVENTS = ("born", "split", "merged", "dormant", "woke")

_WORDS = {
    "cooking": "soup garlic onions risotto simmering basil saucepan noodles",
    "money": "mortgage savings interest taxes pension invoice budget loan",
    "garden": "tulips compost seedlings pruning hedge weeds roses greenhouse",
    "guitar": "guitar chords strings fretboard amplifier riffs strumming capo",
    "dog": "puppy leash kennel barking terrier kibble collar beagle",
    "cat": "kitten litter purring whiskers tabby catnip meowing siamese",
    "swimming": "swimming pool goggles backstroke laps lifeguard chlorine freestyle",
    "cycling": "bicycle pedals saddle handlebars gears peloton helmet tyres",
}
_STEADY = ("cooking", "money")


def topic_text(chance: random.Random, *topics: str) -> str:
    """Return a note on one topic, or on several at once."""
    shares = Counter(topics * (4 // len(topics)))
    words = [word for topic, share in shares.items() for word in chance.sample(_WORDS[topic].split(), share)]
    chance.shuffle(words)
    return ", ".join(words).capitalize()


def clinc(folder: Path, embedder: object = None) -> dict[str, float]:
    """Learn domains from CLINC's utterances without their labels, and route its queries. A fallback is a full scan."""
    data = orjson.loads(gzip.decompress((folder / "clinc.json.gz").read_bytes()))
    settings = _SETTINGS | {"sparse_scan_from": 0}
    with TemporaryDirectory() as place, Memory(place, embedder=embedder, settings=settings) as memory:
        _store(memory, [{"role": "user", "content": item["text"]} for item in data["memories"]])
        figures = _routing(memory, [item["text"] for item in data["queries"]])
        strangers = [memory.recall(item["text"], user_id=_USER).activation.fallback for item in data["out_of_scope"]]
        return figures | {"out_of_scope_fallbacks": mean(strangers)}


def at_scale(folder: Path, embedder: object = None, *, size: int = 100_000, asked: int = 600) -> dict[str, float]:
    """Compare routed recall with a global scan, for one user who holds LoCoMo among `size` varied memories."""
    histories = read_set(folder, RECALL_SETS[0])
    planted = [
        message | {key: f"{history.user_id}/{message[key]}" for key in ("id", "session_id")}
        for history in histories
        for message in history.messages
    ]
    questions = [
        question.model_copy(update={"evidence": [f"{history.user_id}/{id}" for id in question.evidence]})
        for history in histories
        for question in history.questions
    ]
    questions = random.Random(0).sample(questions, min(asked, len(questions)))
    with TemporaryDirectory() as place:
        with Memory(place, embedder=embedder, settings=_SETTINGS) as memory:
            _store(memory, planted + conversation(folder, size)[len(planted) :])
        return compare_scans(Path(place), embedder, questions)


def compare_scans(place: Path, embedder: object, questions: Sequence[Question]) -> dict[str, float]:
    """Ask a stored user's questions with routing and with a global scan."""
    figures: dict[str, float] = {}
    hits = {}
    for name, settings in (("routed", {"sparse_scan_from": 0}), ("global", {"sparse_scan_from": 2**62})):
        with Memory(place, embedder=embedder, settings=_SETTINGS | settings) as memory:
            while memory.services.cache.resident(_head(memory)) is None:
                time.sleep(0.2)
            seconds, found = [], []
            for question in questions:
                began = time.perf_counter()
                found.append(memory.recall(question.query, user_id=_USER, now=question.now).hits)
                seconds.append(time.perf_counter() - began)
            sources = [{id for hit in answer for id in hit.message_ids} for answer in found]
            recalls = [mean(id in got for id in q.evidence) for q, got in zip(questions, sources, strict=True)]
            figures |= {f"recall_{name}": mean(recalls), f"milliseconds_{name}": 1000 * median(seconds)}
            hits[name] = [{hit.id for hit in answer} for answer in found]
            if name == "routed":
                figures |= _routing(memory, [question.query for question in questions])
    return figures | {"same_hits": mean(len(a & b) / len(b) for a, b in zip(*hits.values(), strict=True))}


def simulated_year(embedder: object = None, *, seed: int = 0) -> dict[str, float]:
    """Consolidate weekly through a year in which topics appear, divide, converge, go quiet and return.

    Returns how often each life-cycle event happened, and the share of memories that changed main domain from one
    run to the next over twelve more weeks of steady topics.
    """
    chance, now = random.Random(seed), datetime(2024, 1, 1, tzinfo=UTC)
    events: Counter[str] = Counter()
    moved: list[float] = []
    homes: dict[int, int] = {}
    with (
        TemporaryDirectory() as place,
        Memory(place, embedder=embedder, settings=_SETTINGS, clock=lambda: now) as memory,
    ):
        for week in range(64):
            now += timedelta(weeks=1)
            notes = [topic_text(chance, *topics) for topics in _topics_of(week) for _ in range(3)]
            counts = _store(memory, [{"role": "user", "content": note} for note in notes])
            placed = _placements(memory)
            before, homes = homes, dict(zip(placed.numbers.tolist(), placed.domains[:, 0].tolist(), strict=True))
            if week < 52:
                events.update(counts)
            else:
                moved.append(mean(homes[number] != home for number, home in before.items()))
    return {event: events[event] for event in _EVENTS} | {"moved_mean": mean(moved), "moved_most": max(moved)}


def _topics_of(week: int) -> Iterator[tuple[str, ...]]:
    yield from ((topic,) for topic in _STEADY)
    if week < 10 or week >= 40:
        yield ("garden",)
    if week >= 14:
        yield ("guitar",)
    yield from [("dog", "cat")] if week < 12 else [("dog",), ("cat",)]
    # Two sports grow into one training plan.
    for own, other in (("swimming", "cycling"), ("cycling", "swimming")):
        yield (own,) if week < 3 else (own, own, own, other) if week < 12 else (own, other)


def _store(memory: Memory, messages: list[dict[str, Any]]) -> dict[str, int]:
    """Add and consolidate, and return what happened to the domains."""
    for start in range(0, len(messages), 10_000):
        memory.add(messages[start : start + 10_000], user_id=_USER)
    [step] = [step for step in memory.consolidate(user_id=_USER).steps if step.name == "cluster"]
    if step.error:
        raise RuntimeError(f"Clustering failed: {step.error}")
    return step.counts


def _head(memory: Memory) -> Head:
    with memory.services.database.read() as connection:
        head = find_head(connection, _USER)
    assert head, "the user was stored"
    return head


def _placements(memory: Memory) -> Placements:
    owner = _head(memory).owner
    with memory.services.database.read() as connection:
        return read_placements(connection, owner)


def _routing(memory: Memory, queries: Sequence[str]) -> dict[str, float]:
    """Measure the share of each query's exact neighbours that its scan holds, and the share of all memories."""
    placed, owner = _placements(memory), _head(memory).owner
    with memory.services.database.read() as connection:
        numbers, vectors = read_vectors(connection, owner, placed.numbers.tolist())
    places: Ints = placed.domains[np.argsort(placed.numbers)][np.searchsorted(np.sort(placed.numbers), numbers)]
    activations = [memory.recall(query, user_id=_USER).activation for query in queries]
    held = []
    for query, activation in zip(queries, activations, strict=True):
        nearest = places[top(vectors @ memory.services.embeddings.query(query) + 2, _NEIGHBOURS)].tolist()
        scanned = [row[0] == NOWHERE or any(domain_id(n) in activation.domains for n in row) for row in nearest]
        held.append(1.0 if activation.fraction == 1 else mean(scanned))
    fractions = [activation.fraction for activation in activations]
    return {
        "memories": len(numbers),
        "domains": len(memory.domains(user_id=_USER)),
        "active_domains": median(len(activation.domains) for activation in activations),
        "neighbours_held": mean(held),
        "scanned_mean": mean(fractions),
        "scanned_median": median(fractions),
        "fallbacks": mean(activation.fallback for activation in activations),
    }

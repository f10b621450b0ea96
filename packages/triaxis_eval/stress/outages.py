"""A backend that stops under load and comes back, and a ledger that cannot be written for a while."""

import resource
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from random import Random
from threading import Event

from triaxis import Memory, StorageError
from triaxis.arrays import Floats
from triaxis_eval.stress.parts import Figures, Store, WordEmbedder, complaints, processes, saying, stored_texts

Action = Callable[[], object]

_USERS = ("ana", "ben")
_HEALING_SECONDS = 120
_PAUSE_SECONDS = 0.1


class _Switch:
    """Stands between a store and a model. While it is off, calls fail, or hang until it is on again and then fail."""

    def __init__(self, *, hangs: bool) -> None:
        self._on, self._hangs = Event(), hangs
        self.stop, self.start = self._on.clear, self._on.set
        self.start()

    def require(self) -> None:
        if not self._on.is_set():
            self._on.wait(None if self._hangs else 0)
            raise ConnectionError


class _SwitchedEmbedder(WordEmbedder):
    def __init__(self, switch: _Switch) -> None:
        super().__init__()
        self._switch = switch

    def embed_query(self, text: str) -> Floats:
        self._switch.require()
        return super().embed_query(text)


def embedder_outage(store: Store, *, hangs: bool = False, seconds: float = 20) -> Figures:
    """Stop the embedder under load."""
    switch = _Switch(hangs=hangs)
    with store.open(embedder=_SwitchedEmbedder(switch), worker=True) as memory:
        return _outage(memory, switch.stop, switch.start, seconds)


def llm_outage(store: Store, *, seconds: float = 20) -> Figures:
    """Stop an LLM, which otherwise answers that it found nothing, under load."""
    switch = _Switch(hangs=False)

    def llm(instructions: str, data: str) -> str:
        switch.require()
        return '{"ok": true, "facts": [], "messages": []}'

    with store.open(llm=llm, worker=True) as memory:
        return _outage(memory, switch.stop, switch.start, seconds)


def server_outage(store: Store, stop: Action, start: Action, *, seconds: float = 20) -> Figures:
    """Stop the Chroma or Neo4j server that the store's settings name, under load.

    The cache is off, since recall for a user who is in it asks neither server.
    """
    with store.open(worker=True, cache_bytes=0) as memory:
        return _outage(memory, stop, start, seconds)


def ledger_outage(store: Store, stop: Action, start: Action, *, adds: int = 20) -> Figures:
    """Add messages before, while and after the ledger cannot be written, all through one `Memory`."""
    chance, acknowledged, slowest = Random(0), list[str](), 0.0
    refused = dict.fromkeys(("before", "during", "after"), 0)
    with store.open(worker=True) as memory:
        for phase, afterwards in zip(refused, (stop, start, memory.consolidate), strict=True):
            for number in range(adds):
                text, began = f"{saying(chance)} Note {phase}{number}.", time.perf_counter()
                try:
                    memory.add(text, user_id=_USERS[0])
                    acknowledged.append(text)
                except StorageError:
                    refused[phase] += 1
                    slowest = max(slowest, time.perf_counter() - began)
            afterwards()
        figures = _losses(acknowledged, stored_texts(memory, _USERS[0]))
        figures["doctor's complaints"] = complaints(memory.health(deep=True))
    return {"adds in each phase": adds, "refused": refused, "slowest refusal s": round(slowest, 2), **figures}


def full_disk(store: Store, *, adds: int = 20) -> Figures:
    """Run `ledger_outage` on a folder, in a process whose files the kernel stops from taking more data."""
    with ProcessPoolExecutor(1, processes()) as pool:
        return pool.submit(_with_size_limit, store, adds).result()


def _with_size_limit(store: Store, adds: int) -> Figures:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE)
    return ledger_outage(store, partial(limit, (0, usual[1])), partial(limit, usual), adds=adds)


class _Load:
    """A thread for each user, which adds and recalls."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._done = Event()
        self.acknowledged: list[str] = []
        self.errors: list[str] = []
        self.recalls: list[tuple[float, list[str]]] = []
        """How long each took, and what it went without."""

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(len(_USERS)) as pool:
            pool.map(self._chat, _USERS)
            try:
                yield
            finally:
                self._done.set()

    def _chat(self, user_id: str) -> None:
        chance, numbers = Random(user_id), count()
        while not self._done.wait(_PAUSE_SECONDS):
            text = f"{saying(chance)} Note {user_id}{next(numbers)}."
            try:
                self._memory.add(text, user_id=user_id)
                self.acknowledged.append(text)
                began = time.perf_counter()
                found = self._memory.recall(text, user_id=user_id)
                self.recalls.append((time.perf_counter() - began, [*found.degraded]))
                if not any(hit.text == text for hit in found.hits):
                    self.errors.append("A recall missed the message that had just been added.")
            except Exception as error:
                self.errors.append(repr(error))


def _outage(memory: Memory, stop: Action, start: Action, seconds: float) -> Figures:
    load, chance = _Load(memory), Random(0)
    for user_id in _USERS:
        load.acknowledged += (texts := [f"{saying(chance)} Note old{user_id}{number}." for number in range(10)])
        memory.add(texts, user_id=user_id, wait=True)
    with load.running():
        stop()
        try:
            time.sleep(seconds)
            unwell = [name for name, check in memory.health().checks.items() if check.status not in ("ok", "off")]
        finally:
            start()
    began = time.perf_counter()
    while not (is_well := _is_well(memory)) and time.perf_counter() - began < _HEALING_SECONDS:
        time.sleep(2 * _PAUSE_SECONDS)
    return {
        "recalls": len(load.recalls),
        "degraded recalls": dict(Counter(part for _, parts in load.recalls for part in parts)),
        "slowest recall s": round(max(taken for taken, _ in load.recalls), 2),
        "health named": unwell,
        "healed after s": round(time.perf_counter() - began, 1) if is_well else None,
        "errors": dict(Counter(load.errors)),
        **_losses(load.acknowledged, [text for user_id in _USERS for text in stored_texts(memory, user_id)]),
        "doctor's complaints": complaints(memory.health(deep=True)),
    }


def _is_well(memory: Memory) -> bool:
    """Only the worker may heal the store, so this neither consolidates nor repairs."""
    health = memory.health()
    if not health.ok or health.queue.depth:
        return False
    return not any(found.degraded or found.unembedded for found in (memory.recall("jazz", user_id=u) for u in _USERS))


def _losses(acknowledged: list[str], stored: list[str]) -> Figures:
    wanted, found = Counter(acknowledged), Counter(stored)
    return {"lost": (wanted - found).total(), "stored unacknowledged": (found - wanted).total()}

"""`kill -9` at random moments of add, consolidate, forget and checkpoint."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from multiprocessing.connection import Connection
from random import Random
from typing import NamedTuple

from triaxis import Memory
from triaxis.checkpoints import Address, Blob
from triaxis_eval.stress.parts import Figures, Store, complaints, processes, saying, stored_texts

KINDS = ("add", "consolidate", "forget", "checkpoint")
_USERS = [f"user-{number}" for number in range(4)]
_WHOLE_CHECK_EVERY = 10
_LEASE_SECONDS = 0.3
_PATIENCE_SECONDS = 300


class _Call(NamedTuple):
    kind: str
    user_id: str
    name: str
    """Of the session or the checkpoint."""
    texts: tuple[str, ...] = ()

    def make(self, memory: Memory) -> None:
        if self.kind == "add":
            messages = [{"role": "user", "id": str(place), "content": text} for place, text in enumerate(self.texts)]
            memory.add(messages, user_id=self.user_id, session_id=self.name)
        elif self.kind == "forget":
            memory.forget(user_id=self.user_id, session_id=self.name)
        elif self.kind == "checkpoint":
            address = Address(self.user_id, "", self.name)
            memory.checkpoints.put(address, body=b"{}", metadata=b"{}", values={"state": self.state})
        elif failed := [step.error for step in memory.consolidate().steps if step.error]:
            raise RuntimeError(failed)

    @property
    def state(self) -> Blob:
        return Blob.of("bytes", self.name.encode() * 500)


def kills(store: Store, *, times: int = 200, seed: int = 0) -> Figures:
    """Kill a process that is using an empty store, again and again, and check the store after each death.

    The call that was cut short must have happened wholly or not at all. It is then made again, as a client would.
    """
    trial = _Trial(Store(store.place, {**store.settings, "lease_seconds": _LEASE_SECONDS}), Random(seed))
    store.open().close()
    for number in range(1, times + 1):
        cut_short = trial.kill_during(KINDS[number % len(KINDS)])
        trial.check(cut_short, whole=number % _WHOLE_CHECK_EVERY == 0 or number == times)
    return {
        "kills": times,
        "killed during": dict(trial.killed_during),
        "acknowledged calls": trial.acknowledged,
        **{name: len(trial.faults[name]) for name in trial.faults},
        "errors": trial.errors,
        "doctor's complaints": trial.complaints,
    }


def _serve(store: Store, calls: list[_Call], parent: Connection) -> None:
    """Report each call's place before making it, which also acknowledges the one before."""
    try:
        memory = store.open(worker=True)
        for place, call in enumerate(calls):
            parent.send(place)
            call.make(memory)
        parent.send(len(calls))
    except Exception as error:
        parent.send(repr(error))
    time.sleep(_PATIENCE_SECONDS)


class _Trial:
    def __init__(self, store: Store, chance: Random) -> None:
        self._store = store
        self._chance = chance
        self._names = (f"{number:08}" for number in count())
        self._sessions: dict[str, _Call] = {}
        self._checkpoints: list[_Call] = []
        self._seconds = dict.fromkeys(KINDS, 0.02)
        self.acknowledged = 0
        self.killed_during: Counter[str] = Counter()
        self.faults: dict[str, set[str]] = {name: set() for name in ("lost", "stored twice", "not erased", "half done")}
        self.errors: list[str] = []
        self.complaints: list[str] = []

    def kill_during(self, kind: str) -> _Call | None:
        """Run a few calls in a new process, kill it within about one of this kind, and return the one cut short."""
        before = ["add", *self._chance.choices(KINDS, k=self._chance.randrange(3)), "add"]
        calls = list(self._script([*before, *([kind, "add"] if kind == "consolidate" else [kind]) * 8]))
        context = processes()
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=_serve, args=(self._store, calls, theirs), daemon=True)
        child.start()
        theirs.close()
        reports = self._reports(ours)
        try:
            reached = self._follow(reports, calls, until=len(before))
            time.sleep(self._chance.uniform(0, self._seconds[kind]))
        finally:
            child.kill()
            child.join()
        reached = max([reached, *reports])
        ours.close()
        for call in calls[:reached]:
            self._acknowledge(call)
        self.killed_during[calls[reached].kind if reached < len(calls) else "background work"] += 1
        return calls[reached] if reached < len(calls) else None

    def check(self, cut_short: _Call | None, *, whole: bool) -> None:
        """Compare the store with what was acknowledged. With `whole`, finish its work and check every index."""
        with self._store.open(**({} if whole else {"vector_index": None, "neo4j_url": None})) as memory:
            if cut_short and cut_short.kind != "consolidate":
                if not self._is_all_or_nothing(memory, cut_short):
                    self.faults["half done"].add(cut_short.name)
                cut_short.make(memory)
                self._acknowledge(cut_short)
            if whole:
                self.errors += [step.error for step in memory.consolidate().steps if step.error]
            self._compare(memory, self._checkpoints if whole else self._checkpoints[-10:])
            self.complaints += complaints(memory.health(deep=True))

    def _script(self, kinds: list[str]) -> Iterator[_Call]:
        erasable = list(self._sessions.values())
        for kind in kinds:
            user_id, name = self._chance.choice(_USERS), next(self._names)
            if kind == "forget" and erasable:
                yield erasable.pop(self._chance.randrange(len(erasable)))._replace(kind="forget")
                continue
            texts = tuple(f"{saying(self._chance)} Note n{name}x{place}." for place in range(3) if kind == "add")
            yield (call := _Call(kind, user_id, name, texts))
            erasable += [call] if texts else []

    def _reports(self, pipe: Connection) -> Iterator[int]:
        try:
            while pipe.poll(_PATIENCE_SECONDS):
                if isinstance(report := pipe.recv(), str):
                    self.errors.append(report)
                    return
                yield report
            self.errors.append("A call never returned.")
        except EOFError:
            return

    def _follow(self, reports: Iterator[int], calls: list[_Call], *, until: int) -> int:
        """Wait until a call begins, learning how long each kind takes."""
        place, began = 0, 0.0
        for place in reports:
            if place:
                kind = calls[place - 1].kind
                self._seconds[kind] = (self._seconds[kind] + time.perf_counter() - began) / 2
            if place == until:
                break
            began = time.perf_counter()
        return place

    def _acknowledge(self, call: _Call) -> None:
        self.acknowledged += 1
        if call.kind == "add":
            self._sessions[call.name] = call
        elif call.kind == "forget":
            self._sessions.pop(call.name, None)
        elif call.kind == "checkpoint":
            self._checkpoints.append(call)

    def _is_all_or_nothing(self, memory: Memory, call: _Call) -> bool:
        if call.kind == "checkpoint":
            saved = memory.checkpoints.get(call.user_id, "", call.name)
            return saved is None or saved.values == {"state": call.state}
        found = [text for layer in ("archival", "episodic") for text in stored_texts(memory, call.user_id, layer)]
        return sum(text in call.texts for text in found) in (0, 2 * len(call.texts))

    def _compare(self, memory: Memory, checkpoints: list[_Call]) -> None:
        for user_id in _USERS:
            wanted = {text for call in self._sessions.values() if call.user_id == user_id for text in call.texts}
            for layer in ("archival", "episodic"):
                found = Counter(stored_texts(memory, user_id, layer))
                self.faults["lost"] |= wanted - found.keys()
                self.faults["not erased"] |= found.keys() - wanted
                self.faults["stored twice"] |= {text for text, times in found.items() if times > 1}
        for call in checkpoints:
            saved = memory.checkpoints.get(call.user_id, "", call.name)
            if saved is None or saved.values != {"state": call.state}:
                self.faults["lost"].add(call.name)

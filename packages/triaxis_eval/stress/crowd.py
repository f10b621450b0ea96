"""Many processes of many threads on one store, each process with its own worker."""

import logging
import re
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from logging.handlers import BufferingHandler
from random import Random

from sqlalchemy import func, select

from triaxis import Memory
from triaxis.checkpoints import Address, Blob
from triaxis.ledger.rows import Change
from triaxis.ledger.schema.work import changes
from triaxis_eval.stress.parts import Figures, Store, complaints, processes, saying, stored_texts

_FORGET_EVERY = 10
_MARK = re.compile(r"\bowner(\d+)x")


@dataclass
class _Tally:
    kept: list[tuple[int, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def crowd(store: Store, *, process_count: int = 8, threads: int = 8, users: int = 100, turns: int = 25) -> Figures:
    """Have every thread take chat turns for random users of an empty store, then check all that is stored.

    A turn is an add, a recall that must find it, and a checkpoint. One in ten is then forgotten.
    """
    began = time.perf_counter()
    with ProcessPoolExecutor(process_count, processes(), max_tasks_per_child=1) as pool:
        run = partial(_process, store, threads, users, turns)
        tallies = [tally for each in pool.map(run, range(process_count)) for tally in each]
    seconds, counts = time.perf_counter() - began, sum((tally.counts for tally in tallies), Counter[str]())
    wanted = Counter(kept for tally in tallies for kept in tally.kept)
    with store.open() as memory:
        errors = [step.error for step in memory.consolidate().steps if step.error]
        found = Counter((user, text) for user in range(users) for text in stored_texts(memory, _user_id(user)))
        return {
            "turns": counts["turns"],
            "turns a second": round(counts["turns"] / seconds, 1),
            "errors": dict(Counter(errors + [error for tally in tallies for error in tally.errors])),
            "lost": (wanted - found).total() + counts["not recalled"],
            "stored twice or not erased": (found - wanted).total(),
            "across users": counts["across users"],
            "embedded twice": _embedded_twice(memory),
            "doctor's complaints": complaints(memory.health(deep=True)),
        }


def _process(store: Store, threads: int, users: int, turns: int, number: int) -> list[_Tally]:
    logging.getLogger("triaxis").addHandler(warnings := BufferingHandler(1_000_000))
    with store.open(worker=True, drain_seconds=1) as memory, ThreadPoolExecutor(threads) as pool:
        tallies = list(
            pool.map(partial(_thread, memory, users, turns), range(number * threads, (number + 1) * threads))
        )
    return [*tallies, _Tally(errors=[record.getMessage() for record in warnings.buffer])]


def _thread(memory: Memory, users: int, turns: int, number: int) -> _Tally:
    chance, tally = Random(number), _Tally()
    for turn in range(turns):
        user = chance.randrange(users)
        mark = f"owner{user}x{number}x{turn}"
        try:
            text = _turn(memory, user, mark, f"{saying(chance)} Note {mark}.", tally)
            if (number + turn) % _FORGET_EVERY:
                tally.kept.append((user, text))
            else:
                memory.forget(user_id=_user_id(user), session_id=mark)
            tally.counts["turns"] += 1
        except Exception as error:
            tally.errors.append(repr(error))
    return tally


def _turn(memory: Memory, user: int, mark: str, text: str, tally: _Tally) -> str:
    user_id, state = _user_id(user), {"text": Blob.of("text", text.encode())}
    memory.add(text, user_id=user_id, session_id=mark)
    found = memory.recall(text, user_id=user_id)
    tally.errors += [f"{part}: {cause}" for part, cause in found.degraded.items()]
    tally.counts["not recalled"] += not any(mark in hit.text for hit in found.hits)
    tally.counts["across users"] += sum(int(owner) != user for hit in found.hits for owner in _MARK.findall(hit.text))
    memory.checkpoints.put(Address(mark, "", "1"), body=b"{}", metadata=b"{}", values=state, user_id=user_id)
    saved = memory.checkpoints.get(mark, "")
    tally.counts["not recalled"] += saved is None or saved.values != state
    return text


def _user_id(user: int) -> str:
    return f"user-{user}"


def _embedded_twice(memory: Memory) -> int:
    embedded = select(changes.c.owner).where(changes.c.kind == Change.EMBEDDED)
    with memory.services.database.read() as connection:
        repeated = embedded.group_by(changes.c.owner, changes.c.number).having(func.count() > 1)
        return len(connection.execute(repeated).all())

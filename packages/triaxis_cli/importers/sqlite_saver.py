"""The conversations in a LangGraph SqliteSaver database.

A checkpoint names classes and functions for its reader to call. Here it is only ever decoded as data.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ormsgpack

from triaxis.chat import without_context
from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import (
    Entry,
    FileError,
    Hints,
    RecordError,
    Turn,
    ancestry,
    attempt,
    label,
    message,
    part,
)

_CHANNELS = ("messages", "chat_history", "history", "__root__")
_MOST_NESTED = 8
_OBJECTS = (2, 4, 5)  # extension codes whose payload is a module, a class and its fields
_SNAPSHOT = 7
_ROLE_OF_CHUNK = {"AIMessageChunk": "ai", "HumanMessageChunk": "human", "ToolMessageChunk": "tool"}
_IN_THREAD = "WHERE thread_id = ? AND checkpoint_ns = ''"
_ONE = f"{_IN_THREAD} AND checkpoint_id = ?"


def read_saver(path: Path, hints: Hints) -> Iterator[Entry]:
    """Yield each thread's messages along its latest branch, dated by the first checkpoint that holds them."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("PRAGMA trusted_schema=OFF")
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not tables >= {"checkpoints", "writes"}:
                raise FileError("The file is an SQLite database, but not a SqliteSaver's.")
            for (thread,) in database.execute("SELECT DISTINCT thread_id FROM checkpoints ORDER BY 1").fetchall():
                yield from attempt(f"thread {thread}", _read_thread(database, thread, hints))
    except sqlite3.Error as error:
        raise FileError(f"The database cannot be read: {error}.") from None


class _Seen(NamedTuple):
    """A message, with the time and the user of the checkpoint that first held it."""

    fields: Mapping[str, Any]
    at: object
    user: str | None


def _read_thread(database: sqlite3.Connection, thread: str, hints: Hints) -> Iterator[Entry]:
    links = f"SELECT checkpoint_id, parent_checkpoint_id FROM checkpoints {_IN_THREAD} ORDER BY 1"
    parents = dict(database.execute(links, [thread]))
    branch = ancestry(parents, next(reversed(parents), None))
    if not (found := _from_state(database, thread, branch) or _from_writes(database, thread, branch)):
        raise RecordError("it has no messages")
    first_user = next((seen.user for seen in found if seen.user), None)
    for number, seen in enumerate(found, 1):
        place = f"thread {thread}, message {number}"
        yield from attempt(place, _turn(seen._replace(user=seen.user or first_user), place, str(thread), hints))


def _checkpoints(database: sqlite3.Connection, thread: str, branch: list[str]) -> Iterator[tuple[str, Any, _Seen]]:
    """Yield each checkpoint's id, the value of its channel of messages, and its time and user."""
    user = None
    for checkpoint in branch:
        row = database.execute(f"SELECT type, checkpoint, metadata FROM checkpoints {_ONE}", [thread, checkpoint])
        kind, body, metadata = row.fetchone()
        decoded = {"body": _decode(kind, body), "metadata": _decode("json", metadata or "{}")}
        user = label(part(decoded, "metadata").get("user_id")) or user
        values = part(part(decoded, "body"), "channel_values")
        held = next((values[name] for name in _CHANNELS if name in values), None)
        yield checkpoint, held, _Seen({}, part(decoded, "body").get("ts"), user)


def _from_state(database: sqlite3.Connection, thread: str, branch: list[str]) -> list[_Seen]:
    """Gather what the checkpoints hold, trimmed messages too. An edited one keeps its place and its date."""
    found: dict[str, _Seen] = {}
    for _, held, when in _checkpoints(database, thread, branch):
        repeats: Counter[str] = Counter()
        for fields in _messages(held) if isinstance(held, list) else ():
            if not (key := label(fields.get("id"))):
                repeats[content := repr([fields.get(name) for name in ("role", "type", "content")])] += 1
                key = f"{repeats[content]} {content}"
            found[key] = found.get(key, when)._replace(fields=fields)
    return list(found.values())


def _from_writes(database: sqlite3.Connection, thread: str, branch: list[str]) -> list[_Seen]:
    """Replay a delta channel, which keeps its messages in the writes and only now and then in a snapshot."""
    found: dict[object, _Seen] = {}
    writes = f"SELECT type, value FROM writes {_ONE} AND channel = 'messages' ORDER BY task_id, idx"
    for checkpoint, snapshot, when in _checkpoints(database, thread, branch):
        values = [_decode(*write) for write in database.execute(writes, [thread, checkpoint])]
        for value in values if found else [snapshot, *values]:
            for fields in _messages(value):
                key = label(fields.get("id")) or len(found)
                found[key] = found.get(key, when)._replace(fields=fields)
    return list(found.values())


def _turn(seen: _Seen, place: str, session: str, hints: Hints) -> Iterator[Turn]:
    said = seen.fields
    if "lc_source" in part(said, "additional_kwargs"):
        raise RecordError("middleware wrote it, as it does summaries")
    role = str(said.get("role") or said.get("type"))
    checked = message(
        role=_ROLE_OF_CHUNK.get(role, role),
        content=said.get("content"),
        id=label(said.get("id")),
        name=label(said.get("name")),
        at=read_time(seen.at, hints, place),
        session_id=session,
    )
    yield Turn(place, checked.model_copy(update={"content": without_context(checked.content)}), user=seen.user)


def _messages(value: Any) -> list[Mapping[str, Any]]:
    """Read one message or several, in the shapes that `add_messages` takes."""
    if isinstance(value, Mapping) and "snapshot" in value:
        value = value["snapshot"]
    found: list[Mapping[str, Any]] = []
    for item in value if isinstance(value, list) and not _is_pair(value) else [value]:
        if _is_pair(item):
            found.append({"role": item[0], "content": item[1]})
        elif isinstance(item, Mapping):
            fields = part(item, "kwargs") if "lc" in item else item
            found += [fields] if "content" in fields and fields.get("type") != "remove" else []
    return found


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str)


def _decode(kind: object, data: Any) -> Any:
    if kind not in ("json", "msgpack", "null"):
        raise RecordError("it is pickled or encrypted, and is not opened")
    try:
        return None if kind == "null" else json.loads(data) if kind == "json" else _unpack(data, 0)
    except (ValueError, TypeError, RecursionError):
        raise RecordError("a checkpoint is damaged or nested too deeply") from None


def _unpack(data: bytes, depth: int) -> Any:
    return ormsgpack.unpackb(data, ext_hook=partial(_as_data, depth + 1), option=ormsgpack.OPT_NON_STR_KEYS)


def _as_data(depth: int, code: int, data: bytes) -> Any:
    if depth > _MOST_NESTED or code not in (*_OBJECTS, _SNAPSHOT):
        return None
    payload = _unpack(data, depth)
    if code == _SNAPSHOT:
        return {"snapshot": payload}
    return payload[2] if isinstance(payload, list) and len(payload) > 2 else None

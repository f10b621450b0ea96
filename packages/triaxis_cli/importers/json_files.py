"""Telling, record by record, which tool wrote a JSON file."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from triaxis_cli.importers import chatgpt, claude, mem0
from triaxis_cli.importers.chat_log import fields_of, read_message
from triaxis_cli.importers.json_stream import LISTS
from triaxis_cli.importers.naming import Namer
from triaxis_cli.importers.records import Entry, FileError, Reading, Skip, attempt

_MOST_WRAPPERS = 3


def read_json(records: Iterable[tuple[str, Any] | Skip], reading: Reading, namer: Namer) -> Iterator[Entry]:
    """Yield the messages of a file's records."""
    for record in records:
        if isinstance(record, Skip):
            yield record
        else:
            yield from _read(record[0], record[1], reading, namer, depth=0)


def _read(place: str, record: object, reading: Reading, namer: Namer, *, depth: int) -> Iterator[Entry]:
    if isinstance(record, list):
        record = {"messages": record}
    if not isinstance(record, Mapping):
        yield Skip(place, "it is not an object")
        return
    record = {key.strip().lower(): value for key, value in record.items()}
    if record.keys() >= {"table", "number"}:
        # Read as messages, its inferences would pass for the user's words.
        raise FileError(f"{place} is a row of a Triaxis export, which must be unzipped and start with its header line.")
    if "mapping" in record or "chat_messages" in record:
        name, reader = ("ChatGPT", chatgpt) if "mapping" in record else ("Claude", claude)
        reading.formats.add(name)
        turns = attempt(place, reader.read_conversation(record, place, reading.hints))
        yield from namer.conversation(turns)
    elif "memory" in record:
        reading.formats.add("mem0")
        reading.mem0_rows += 1
        yield from attempt(place, mem0.read_row(record, place, reading.hints))
    elif not (key := next((key for key in LISTS if isinstance(record.get(key), list)), None)) or "role" in record:
        reading.formats.add("messages")
        yield from attempt(place, read_message(record, place, reading))
    elif depth == _MOST_WRAPPERS:
        yield Skip(place, "it is nested too deeply")
    elif key == "messages":
        reading.formats.add("messages")
        yield from namer.conversation(_conversation(record, place, reading))
    else:
        for number, inner in enumerate(record[key], 1):
            yield from _read(f"{place}, record {number}", inner, reading, namer, depth=depth + 1)


def _conversation(record: Mapping[str, Any], place: str, reading: Reading) -> Iterator[Entry]:
    own = fields_of(record)
    shared = {name: own.get(name) for name in ("at", "user", "agent")} | {"session": own.get("session", own.get("id"))}
    for number, said in enumerate(record["messages"], 1):
        here = f"{place}, message {number}"
        if isinstance(said, Mapping):
            yield from attempt(here, read_message(said, here, reading, shared))
        else:
            yield Skip(here, "it is not an object")

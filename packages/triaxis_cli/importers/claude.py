"""A conversation of a Claude export: a list of messages, which name their parents in newer exports."""

from collections.abc import Iterator, Mapping
from typing import Any

from triaxis import Role
from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import Entry, Hints, Skip, Turn, ancestry, attempt, label, message, parts


def read_conversation(record: Mapping[str, Any], place: str, hints: Hints) -> Iterator[Entry]:
    """Yield the turns of the active branch, and the text of their attachments as documents."""
    left = _edited_away(record)
    for number, said in enumerate(parts(record, "chat_messages"), 1):
        here = f"{place}, message {number}"
        if not isinstance(said, Mapping):
            yield Skip(here, "it is not an object")
        elif label(said.get("uuid")) in left:
            yield Skip(here, "it is on a branch that was edited away")
        else:
            yield from attempt(here, _turns(said, record, here, hints))


def _edited_away(record: Mapping[str, Any]) -> set[str]:
    said = [each for each in parts(record, "chat_messages") if isinstance(each, Mapping) and label(each.get("uuid"))]
    parents = {str(each["uuid"]): label(each.get("parent_message_uuid")) for each in said}
    inner = set(parents.values())
    if not inner & parents.keys():
        return set()
    leaf = label(record.get("current_leaf_message_uuid"))
    if leaf not in parents:
        leaves = [each for each in reversed(said) if str(each["uuid"]) not in inner]
        leaf = label(max(leaves or said, key=lambda each: str(each.get("created_at") or ""))["uuid"])
    branch = ancestry(parents, leaf)
    # Messages from before parents were recorded all hang from nothing, and are no branches.
    return {key for key in parents.keys() - branch if parents[key] or key in inner}


def _turns(said: Mapping[str, Any], record: Mapping[str, Any], place: str, hints: Hints) -> Iterator[Turn]:
    uuid = label(said.get("uuid"))
    about = {"title": title} if (title := label(record.get("name"))) else {}
    shared = {
        "session_id": label(record.get("uuid")),
        "at": read_time(said.get("created_at") or record.get("created_at"), hints, place),
    }
    # `text` runs the blocks together, reasoning included.
    content = said.get("content") or said.get("text")
    yield Turn(place, message(role=said.get("sender"), content=content, id=uuid, metadata=about, **shared))
    for number, attached in enumerate(parts(said, "attachments"), 1):
        if isinstance(attached, Mapping):
            document = message(
                role=Role.DOCUMENT,
                content=attached.get("extracted_content"),
                id=uuid and f"{uuid}/{number}",
                metadata=about | {"file_name": label(attached.get("file_name"))},
                **shared,
            )
            yield Turn(f"{place}, attachment {number}", document)

"""A conversation of a ChatGPT export: a tree of nodes, of which `current_node` ends the branch that the user sees."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import (
    Entry,
    Hints,
    RecordError,
    Skip,
    Turn,
    ancestry,
    label,
    message,
    part,
    parts,
)

_SPOKEN = ("text", "multimodal_text")
_NOT_SPOKEN = {
    "user_editable_context": "it holds custom instructions",
    "model_editable_context": "it holds ChatGPT's own notes",
    "thoughts": "it is the model's reasoning",
    "reasoning_recap": "it is the model's reasoning",
}
_CITATION = re.compile("\ue200(?:file)?cite[^\ue200\ue201]*\ue201")


def read_conversation(record: Mapping[str, Any], place: str, hints: Hints) -> Iterator[Entry]:
    """Yield the visible turns of the active branch."""
    if record.get("is_do_not_remember"):
        raise RecordError("the conversation is marked not to be remembered")
    nodes = {key: node for key, node in part(record, "mapping").items() if isinstance(node, Mapping)}
    parents = {key: label(node.get("parent")) for key, node in nodes.items()}
    current = label(record.get("current_node"))
    branch = ancestry(parents, current if current in nodes else _latest_leaf(nodes, parents))
    shared = {
        "session_id": label(record.get("conversation_id") or record.get("id")),
        "metadata": {"title": title} if (title := label(record.get("title"))) else None,
    }
    at: datetime | None = read_time(record.get("create_time"), hints, place)
    for key in branch:
        if not (said := part(nodes[key], "message")):
            continue
        try:
            at = read_time(said.get("create_time"), hints, place) or at
            role, text = _visible(said)
            yield Turn(f"{place}, message {key}", message(role=role, content=text, id=key, at=at, **shared))
        except RecordError as error:
            yield Skip(f"{place}, message {key}", str(error))
    for key in sorted(nodes.keys() - branch):
        if nodes[key].get("message"):
            yield Skip(f"{place}, message {key}", "it is on a branch that was edited away")


def _latest_leaf(nodes: Mapping[str, Mapping[str, Any]], parents: Mapping[str, str | None]) -> str | None:
    def written(key: str) -> float:
        return at if isinstance(at := part(nodes[key], "message").get("create_time"), int | float) else 0

    inner = set(parents.values())
    return max((key for key in reversed(list(nodes)) if key not in inner), key=written, default=None)


def _visible(said: Mapping[str, Any]) -> tuple[str, str]:
    """Return a message's role and text. Only what is known to be shown passes, since hidden nodes use `user` too."""
    content, metadata = part(said, "content"), part(said, "metadata")
    role, kind = part(said, "author").get("role"), str(content.get("content_type", "text"))
    if kind in _NOT_SPOKEN:
        raise RecordError(_NOT_SPOKEN[kind])
    if role == "tool" or said.get("recipient") not in (None, "all"):
        raise RecordError("it is a tool call or its result")
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    if is_hidden or role not in ("user", "assistant"):
        raise RecordError("it is a hidden or system message")
    if kind not in _SPOKEN:
        raise RecordError("it has no text")
    return role, _CITATION.sub("", "\n".join(filter(None, map(_text_of, parts(content, "parts")))))


def _text_of(piece: object) -> str | None:
    if isinstance(piece, Mapping) and piece.get("content_type") == "audio_transcription":
        piece = piece.get("text")
    return piece if isinstance(piece, str) else None

"""Shared knowledge spaces in recall. They are only read: no use, focus or query of a user's reaches them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from triaxis.errors import InvalidInputError, NotFoundError
from triaxis.ledger.owners import Head, find_head
from triaxis.model.axes import Role
from triaxis.model.checks import identifier
from triaxis.recall.request import Request
from triaxis.recall.result import Recall
from triaxis.services import Services


def as_documents(documents: object) -> list[dict[str, Any]]:
    """Return reference texts as messages. A conversation is refused, since it is someone's own."""
    given = documents if isinstance(documents, Iterable) and not isinstance(documents, str | Mapping) else [documents]
    messages = [{"role": Role.DOCUMENT, **(each if isinstance(each, Mapping) else {"content": each})} for each in given]
    if any(message["role"] != Role.DOCUMENT for message in messages):
        raise InvalidInputError("A knowledge space holds documents, not messages with a role.")
    return messages


def space_heads(services: Services, spaces: str | Iterable[str]) -> dict[str, Head]:
    """Find the spaces that a caller named."""
    if not isinstance(spaces, Iterable):
        raise InvalidInputError(f"spaces must be a name or a list of names, not {type(spaces).__name__}")
    heads = {}
    for name in [spaces] if isinstance(spaces, str) else spaces:
        with services.database.read() as connection:
            head = find_head(connection, identifier(name, "a space's name"), "space")
        if head is None:
            raise NotFoundError(f"There is no knowledge space {name[:60]!r}. `add_knowledge` makes one.")
        heads[name] = head
    return heads


def for_spaces(request: Request) -> Request:
    """Return a request without what concerns only a user's conversations, which shared knowledge has no part in."""
    where = request.where and request.where.model_copy(update={"session_id": None, "agent_id": None})
    return replace(request, where=where, session=None)


def with_shared(own: Recall, space: str, shared: Recall, limit: int) -> Recall:
    """Add a space's relevant hits to a user's recall, by score."""
    offered = {hit.id: hit for hit in shared.hits if hit.relevant}
    hits = sorted([*own.hits, *offered.values()], key=lambda hit: -hit.score)[:limit]
    spaces = own.spaces | dict.fromkeys(offered, space)
    return own.model_copy(
        update={
            "hits": hits,
            "spaces": {hit.id: spaces[hit.id] for hit in hits if hit.id in spaces},
            "degraded": own.degraded | {f"{part} in a space": cause for part, cause in shared.degraded.items()},
        }
    )

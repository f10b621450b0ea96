"""A row of mem0's `get_all`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import MAXYEAR, UTC, datetime, time, timedelta
from typing import Any

from triaxis import Role
from triaxis_cli.importers.dates import read_time
from triaxis_cli.importers.records import Hints, Turn, label, message, part

DEFAULT_ROWS = 20
"""Where `get_all` stops unless it is told otherwise."""


def read_row(record: Mapping[str, Any], place: str, hints: Hints) -> Iterator[Turn]:
    """Yield what mem0's LLM extracted as derived, and what `infer=False` kept as the message that it was."""
    # mem0 records a role only when it stores a message verbatim.
    role = record.get("role")
    extras = {key: record[key] for key in ("categories", "attributed_to") if record.get(key)}
    said = message(
        role=role or Role.ASSISTANT,
        content=record["memory"],
        id=label(record.get("id")),
        name=label(record.get("actor_id")),
        # An update rewrites the text, so it holds from then.
        at=read_time(record.get("updated_at") or record.get("created_at"), hints, place),
        session_id=label(record.get("run_id") or record.get("session_id")),
        metadata={**extras, **part(record, "metadata")},
    )
    yield Turn(
        place,
        said,
        user=label(record.get("user_id")),
        agent=label(record.get("agent_id")),
        expires=_expiry(record.get("expiration_date"), hints, place),
        derived=not role,
    )


def _expiry(value: object, hints: Hints, place: str) -> datetime | None:
    """A memory lasts through the day that is named, in UTC."""
    expiry = read_time(value, replace(hints, zone=UTC), place)
    if expiry is None or expiry.year == MAXYEAR:
        return None
    return expiry if ":" in str(value) or expiry.time() != time() else expiry + timedelta(days=1)

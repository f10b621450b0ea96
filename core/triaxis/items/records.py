"""What goes into the item store, and what comes out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from triaxis.items.values import whole_text

Namespace = tuple[str, ...]


@dataclass(frozen=True)
class Put:
    """A value to store, or with `None`, an item to delete."""

    namespace: Namespace
    key: str
    value: Mapping[str, Any] | None
    _: KW_ONLY
    texts: Callable[[Mapping[str, Any]], Iterable[str]] = whole_text
    """Gives the value's searchable texts. An item is as close to a query as the closest of them."""
    ttl: timedelta | None = None
    """How long the item lives after it was last written or refreshed."""
    user_id: str | None = None
    """The owner, for `delete_owned`."""


class Item(NamedTuple):
    """A stored value."""

    namespace: Namespace
    key: str
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    score: float | None = None
    """From 0 to 1, if there was a query and the item has searchable text."""

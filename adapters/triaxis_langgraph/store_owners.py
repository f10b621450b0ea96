"""Whose a namespace is, so that erasing a user finds their items."""

from itertools import pairwise
from urllib.parse import quote, unquote

from triaxis.items import Namespace

_BEFORE_A_USER = frozenset({"user", "users"})
_KINDS = _BEFORE_A_USER | {"memory", "memories", "profile", "profiles", "preferences", "facts", "notes"}
_ENCODED = "id:"


def user_namespace(user_id: str, *labels: str) -> Namespace:
    """Return `("users", user_id, *labels)`, with the id encoded if it has a period, which LangGraph forbids."""
    if "." in user_id or user_id.startswith(_ENCODED):
        user_id = _ENCODED + quote(user_id, safe="@").replace(".", "%2E")
    return ("users", user_id, *labels)


def owner_of(namespace: Namespace) -> str | None:
    """Return the label after "users" or "user", or else the first that does not name a kind of data.

    So `("users", "ana", "notes")`, `("memories", "ana")` and `("ana", "memories")` are all Ana's.
    """
    named = (label for before, label in pairwise(namespace) if before in _BEFORE_A_USER)
    owner = next(named, None) or next((label for label in namespace if label not in _KINDS), None)
    return unquote(owner.removeprefix(_ENCODED)) if owner and owner.startswith(_ENCODED) else owner

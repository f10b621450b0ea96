"""A view of a store that can only read, and that hides personal data from those without clearance."""

import asyncio
import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from enum import Enum, StrEnum
from functools import partial, wraps
from typing import Any

import regex
from pydantic import BaseModel

from triaxis.errors import TriaxisError
from triaxis.language.terms import UNSPACED
from triaxis.model.axes import Origin
from triaxis.model.checks import identifier, parse
from triaxis.model.where import Where
from triaxis.privacy.detector import Finding
from triaxis.privacy.guard import Guard
from triaxis.privacy.known import KnownValues
from triaxis.privacy.rewriting import Rewrite, replaced, rewritten_json

READS = frozenset(
    {"recall", "get", "list", "facts", "inferences", "blocks", "domains", "predict", "calibration"}
    | {"subgraph", "timeline", "entities", "audit"}
)
"""The methods that a reader has. Any other is refused, so one that is added to `Memory` is closed until listed."""

_ID_FIELD = regex.compile(r"(.*_)?ids?|cursor")
# Any other field may be put together from single words of the user's, as a label or an entity's name is.
_OWN_VOCABULARY = frozenset({"action", "degraded", "follows", "intent", "kind", "predicate", "slot", "type", "why"})
_RANGES = frozenset({"$gt", "$gte", "$lt", "$lte"})
_LETTER = rf"[\w--[{UNSPACED}]]"


class Clearance(StrEnum):
    """How much a reader may see."""

    FULL = "full"
    RESTRICTED = "restricted"
    """Every detected value is replaced by a stand-in, whatever its policy."""


class ClearanceError(TriaxisError, AttributeError):
    """A reader asked for something that its clearance does not allow."""


class Reader:
    """The reading methods of a `Memory` and their async twins, with the same arguments and results."""

    def __init__(self, memory: object, guard: Guard, clearance: Clearance) -> None:
        self.clearance = clearance
        self._memory = memory
        self._guard = guard

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in READS:
            method: Callable[..., Any] = getattr(self._memory, name)
            return method if self.clearance is Clearance.FULL else wraps(method)(partial(self._restricted, method))
        if name.startswith("a") and name[1:] in READS:
            return partial(asyncio.to_thread, getattr(self, name[1:]))
        raise ClearanceError(f"A reader has no {name!r}. It has: {', '.join(sorted(READS))}.")

    def _restricted(self, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(method).bind(*args, **kwargs).arguments
        if given.get("where") is not None and _has_range(parse(Where, given["where"], "where").metadata):
            raise ClearanceError("A restricted reader cannot filter metadata by range, which would spell out values.")
        user_id = identifier(given.get("user_id"), "user_id")
        return anonymised(partial(method, *args, **kwargs), self._guard, user_id)


def anonymised(read: Callable[[], Any], guard: Guard, user_id: str) -> Any:
    """Return a copy of what `read` gives, with stand-ins for the personal data in all its texts. Ids are kept."""
    known = guard.services.part(KnownValues)
    # Values are looked up on both sides of the read, since one may be erased or added meanwhile.
    before, result = known.of(user_id), read()
    stored = {before, known.of(user_id)}
    types: dict[str, str] = {}

    def collect(text: str, label: str) -> str:
        for values in stored:
            types.update(values.likely_in(text))
        types.update({text[start:end].lower(): kind for start, end, kind in guard.find(text, label)})
        return text

    # A value that is known by the words around it in one text may stand alone in another, as a fact's value does.
    _rewritten(result, collect, collect)
    whole = regex.compile(
        rf"(?<!{_LETTER})\L<values>(?!{_LETTER})", regex.V1 | regex.I, values=list(types), cache_pattern=False
    )

    def hide(text: str, label: str, words: Iterable[Finding] = ()) -> str:
        matches = whole.finditer(text) if types else ()
        repeats = [Finding(*match.span(), types.get(match[0].lower(), "PERSONAL")) for match in matches]
        return replaced(text, [*guard.find(text, label), *repeats, *words], partial(guard.stand_in, user_id))

    def hide_words_too(text: str, label: str) -> str:
        return hide(text, label, [word for values in stored for word in values.words_in(text)])

    return _rewritten(result, hide_words_too, hide)


def _rewritten(value: Any, rewrite: Rewrite, verbatim: Rewrite) -> Any:
    """Rewrite every text in a result, using `verbatim` for those that cannot have been made from fragments."""
    inner = partial(_rewritten, rewrite=rewrite, verbatim=verbatim)

    def field(name: str, held: Any) -> Any:
        if name == "metadata":
            return rewritten_json(held, verbatim)
        is_quoted = name == "text" and getattr(value, "origin", None) is Origin.STATED
        return _rewritten(held, verbatim, verbatim) if is_quoted or name in _OWN_VOCABULARY else inner(held)

    def fields(named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: field(name, held) for name, held in named.items() if not _ID_FIELD.fullmatch(name)}

    if isinstance(value, Enum | int | float | date | timedelta | None):
        return value
    if isinstance(value, str):
        return rewrite(value, "")
    if isinstance(value, BaseModel):
        return value.model_copy(update=fields(dict(value)))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **fields(vars(value)))
    if isinstance(value, dict):
        return {inner(key): inner(held) for key, held in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(inner, value))
    raise ClearanceError(f"A {type(value).__name__} cannot be anonymised, so it is withheld.")


def _has_range(conditions: object) -> bool:
    return isinstance(conditions, dict) and any(key in _RANGES or _has_range(held) for key, held in conditions.items())

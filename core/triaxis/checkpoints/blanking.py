"""Finding the copies of erased messages in serialized values, and blanking them without changing a value's shape."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from triaxis.erasure import ERASED
from triaxis.ledger.archive import UNIQUE_ID_CHARS
from triaxis.ledger.rows import MessageRow
from triaxis.privacy.rewriting import PLACEHOLDER

READABLE = frozenset({"msgpack", "json", "null", "bytes", "bytearray"})

# A shorter text, such as "yes", occurs by chance: within other texts, and as other messages.
_TELLING_BYTES = 12
_ROLES = ("user", "human", "assistant", "ai", "system", "tool")
# These hold a framework's own words, which a message may happen to equal: "human", "user".
_STRUCTURE_KEYS = frozenset({"id", "type", "role", "name", "tool_call_id", "status", "source"})

# Signs that a text may be stored otherwise than verbatim: escaped, or as a list of parts.
_NOT_VERBATIM = (b"\\u", b"\xa4text", b'"text"')

Rewrite = Callable[[Any], Any]


class Copies:
    """The erased messages, as threads may hold them: under their ids, or before they had any, and unmasked."""

    def __init__(self, erased: Sequence[MessageRow], protect: Callable[[str], str]) -> None:
        self._erased = erased
        self._protect = protect

    def __bool__(self) -> bool:
        return bool(self._erased)

    def in_thread(self, name: str) -> "Blanker":
        """Return what blanks one thread. Short ids and texts mean a message only in the thread of its session."""
        own = self._by_session.get(name, [])
        roles = self._unique_ids | {row.id: row.role for row in own}
        return Blanker(roles, self._telling | {row.text.strip() for row in own}, self._protect)

    @cached_property
    def _by_session(self) -> dict[str, list[MessageRow]]:
        found: dict[str, list[MessageRow]] = {}
        for row in self._erased:
            found.setdefault(row.session, []).append(row)
        return found

    @cached_property
    def _unique_ids(self) -> dict[str, str]:
        return {row.id: row.role for row in self._erased if len(row.id) >= UNIQUE_ID_CHARS}

    @cached_property
    def _telling(self) -> set[str]:
        return set(filter(_is_telling, (row.text.strip() for row in self._erased)))


class Blanker:
    """Blanks one thread's values. Let it `study` them all before it blanks any."""

    def __init__(self, roles: dict[str, str], texts: set[str], protect: Callable[[str], str]) -> None:
        self.roles = roles
        """The role of each erased message, by its id."""
        self._texts = texts
        self._masked = {text for text in texts if PLACEHOLDER.search(text)}
        self._protect = protect
        # The longest stretch that both masking and JSON leave as it is.
        self._probes = {max(_stretches(text), key=len).encode() for text in texts}

    def may_be_in(self, data: bytes) -> bool:
        """Say, cheaply, whether serialized bytes could hold a copy."""
        return any(probe in data for probe in self._probes) or any(sign in data for sign in _NOT_VERBATIM)

    def study(self, kind: str, data: bytes) -> None:
        """Learn how a value words the erased messages: the archive has them masked, and their parts joined."""

        def note(value: Any) -> Any:
            parts = _texts_of(value["content"]) if _is_message(value) else [value] if isinstance(value, str) else []
            if parts and (self._is_erased_message(value) or any(map(self._is_archived_as_erased, _joined(parts)))):
                self._texts.update(filter(None, map(str.strip, parts)))
            return value

        _rewrite_serialized(kind, data, note)

    def blank(self, kind: str, data: bytes) -> bytes:
        """Return a serialized value with `[erased]` for each copy, or the same bytes if it holds none."""
        telling = sorted(filter(_is_telling, self._texts), key=len, reverse=True)
        found = False

        def replace(value: Any) -> Any:
            nonlocal found
            if self._is_erased_message(value) and value["content"] != ERASED:
                found = True
                return value | {"content": _blank_content(value["content"])}
            if _is_message(value) and value.get("id") and not any(map(_is_telling, _texts_of(value["content"]))):
                return _Kept(value)
            if not isinstance(value, str) or not value.strip():
                return value
            blanked = ERASED if value.strip() in self._texts else value
            for text in telling:
                blanked = blanked.replace(text, ERASED)
            found |= blanked != value
            return blanked

        rewritten = _rewrite_serialized(kind, data, replace)
        return rewritten if found else data

    def _is_archived_as_erased(self, text: str) -> bool:
        return text.strip() in self._texts or bool(self._masked and self._protect(text).strip() in self._masked)

    def _is_erased_message(self, value: Any) -> bool:
        return _is_message(value) and isinstance(value.get("id"), str) and value["id"] in self.roles


class _Kept(dict[Any, Any]):
    """A value that is not to be looked into."""


def _rewrite_serialized(kind: str, data: bytes, rewrite: Rewrite) -> bytes:
    if kind == "json":
        return json.dumps(_walk(json.loads(data), rewrite), ensure_ascii=False).encode(errors="backslashreplace")
    if kind != "msgpack":
        return data
    import ormsgpack

    # An extension's payload is msgpack too. Nothing in it is imported or called.
    def extension(code: int, payload: bytes) -> ormsgpack.Ext:
        return ormsgpack.Ext(code, _rewrite_serialized(kind, payload, rewrite))

    value = ormsgpack.unpackb(data, ext_hook=extension, option=ormsgpack.OPT_NON_STR_KEYS)
    return ormsgpack.packb(_walk(value, rewrite), option=ormsgpack.OPT_NON_STR_KEYS)


def _walk(value: Any, rewrite: Rewrite) -> Any:
    value = rewrite(value)
    if type(value) is dict:
        return {key: held if _is_structure(key, held) else _walk(held, rewrite) for key, held in value.items()}
    if type(value) is not list:
        return value
    # A message may be a pair of its role and its text.
    return [item if place == 0 and item in _ROLES else _walk(item, rewrite) for place, item in enumerate(value)]


def _is_structure(key: object, held: object) -> bool:
    return key in _STRUCTURE_KEYS and isinstance(held, str) and " " not in held and held.isascii()


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "content" in value and ("role" in value or "type" in value)


def _is_telling(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _TELLING_BYTES


def _texts_of(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def _joined(parts: list[str]) -> set[str]:
    return {"\n".join(parts), "".join(parts)}


def _blank_content(content: Any) -> Any:
    """Images and reasoning go with the text. Tool calls stay, or their results would answer nothing."""
    parts = content if isinstance(content, list) else []
    calls = [part for part in parts if isinstance(part, dict) and part.get("type") in ("tool_use", "tool_call")]
    return [{"type": "text", "text": ERASED}, *calls] if calls else ERASED


def _stretches(text: str) -> list[str]:
    return PLACEHOLDER.sub("\n", text).translate(dict.fromkeys(map(ord, '"\\\t\r\ufffd'), "\n")).split("\n")

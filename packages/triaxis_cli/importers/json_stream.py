"""Reading JSON and JSON Lines one record at a time.

The standard decoder does the parsing, since streaming parsers refuse the lone surrogates that real exports hold.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from triaxis_cli.importers.records import FileError, Skip

LISTS = ("conversations", "results", "memories", "messages", "data")
"""The keys under which an object may hold a file's records."""

_CHUNK = 2**16  # the decoder rescans its buffer for each error
_LARGE = 2**22
_LARGEST = 2**26
_LONGEST_TOKEN = 16
_CONTENT = re.compile(r"[^\s\ufeff]")
_OPENS_LIST = re.compile(rf'\{{[^\[\]{{}}]{{0,2000}}?"(?:{"|".join(LISTS)})"\s*:\s*(?=\[)')
_DECODER = json.JSONDecoder()


class _MalformedError(FileError):
    """The text at the cursor is not JSON."""


class JsonStream:
    """The items of a top-level array, or else the top-level values, each with the line that it starts on."""

    def __init__(self, text: TextIO, prefix: str, *, by_line: bool) -> None:
        """With `by_line`, a malformed line costs only itself."""
        self._text, self._prefix, self._by_line = text, prefix, by_line
        self._buffer, self._at, self._line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[str, Any] | Skip]:
        while first := self._peek():
            place, line = self._place(), self._line
            try:
                if first == "[" and not self._by_line:
                    yield from self._items()
                elif self._enters_large_list():
                    yield from self._items()
                    self._leave_object()
                else:
                    yield place, self._value()
                    self._by_line |= self._line == line
            except _MalformedError:
                if not self._by_line:
                    raise
                yield Skip(place, "it is not valid JSON")
                self._skip_line()

    def _items(self) -> Iterator[tuple[str, Any]]:
        self._advance(self._at + 1)
        number = 0
        while (first := self._peek()) != "]":
            if not first:
                raise FileError(f"{self._place()}: the file ends in the middle of a list. Is it cut short?")
            number += 1
            yield f"{self._place()}, record {number}", self._value()
            if (following := self._peek()) == ",":
                self._advance(self._at + 1)
            elif following not in ("]", ""):
                raise _MalformedError(f"{self._place()} is not valid JSON: a comma is missing.")
        self._advance(self._at + 1)

    def _enters_large_list(self) -> bool:
        """Move to the list in an object that is too large to hold whole, such as {"results": [...]}."""
        if self._by_line or not (opening := _OPENS_LIST.match(self._buffer, self._at)):
            return False
        length = opening.end() - self._at
        if self._decode(_LARGE) is not None:
            return False
        self._advance(self._at + length)
        return True

    def _leave_object(self) -> None:
        self._buffer, self._at = '{"":0' + self._buffer[self._at :], 0
        self._value()

    def _value(self) -> Any:
        if (decoded := self._decode(_LARGEST)) is None:
            raise FileError(f"{self._place()}: one record takes more than {_LARGEST:,} characters.")
        self._advance(decoded[1])
        return decoded[0]

    def _decode(self, most: int) -> tuple[Any, int] | None:
        """Return the value at the cursor and its end, or `None` if it is longer than `most`."""
        while True:
            try:
                return _DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise FileError(f"{self._place()}: the JSON is nested too deeply.") from None
            except json.JSONDecodeError as error:
                line = self._line + self._buffer.count("\n", self._at, error.pos)
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                is_open = cause.startswith("Unterminated") or error.pos == len(self._buffer)
                may_go_on = is_open or error.pos > len(self._buffer) - _LONGEST_TOKEN
            except ValueError:
                line, cause, is_open, may_go_on = self._line, "A number is too long", False, False
            if may_go_on and len(self._buffer) - self._at >= most:
                return None
            if not (may_go_on and self._fill()):
                hint = " Is the file cut short?" if is_open else ""
                raise _MalformedError(f"{self._prefix}line {line} is not valid JSON: {cause}.{hint}")

    def _peek(self) -> str:
        while not (found := _CONTENT.search(self._buffer, self._at)):
            self._advance(len(self._buffer))
            if not self._fill():
                return ""
        self._advance(found.start())
        return found[0]

    def _skip_line(self) -> None:
        while (end := self._buffer.find("\n", self._at)) < 0:
            self._advance(len(self._buffer))
            if not self._fill():
                return
        self._advance(end)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        # Doubling keeps the retries on a long record linear.
        more = self._text.read(max(_CHUNK, len(self._buffer) - self._at))
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _place(self) -> str:
        return f"{self._prefix}line {self._line}"

"""A chat log as a table: a header somewhere near the top, then a message on each row."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from triaxis_cli.importers.chat_log import is_message, keys_of, read_message
from triaxis_cli.importers.records import Entry, FileError, Reading, Skip, attempt

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_LONGEST_LINE = 2**24
# A last line of our own, which an unclosed quote swallows. No decoded text holds a lone surrogate.
_END = "\ud800"


def read_csv(text: TextIO, prefix: str, reading: Reading) -> Iterator[Entry]:
    """Yield a table's messages. Columns that are not understood become metadata."""
    reading.formats.add("CSV")
    csv.field_size_limit(_LONGEST_LINE)
    lines = _lines(text, prefix)
    top, delimiter, header = _find_header(lines, prefix)
    known = set(keys_of(header).values())
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first = top + 1
    try:
        for row in rows:
            place, first = f"{prefix}line {first}", top + rows.line_num + 1
            cells = [cell.strip() for cell in row]
            if _END in "".join(cells[-1:]) and cells != [_END]:
                raise FileError(f"{place}: a quote opens here and never closes.")
            if not any(cells) or cells in (header, [_END]):
                continue
            if any(cells[len(header) :]):
                yield Skip(place, "it has more cells than the header; quote text that holds the delimiter")
                continue
            record = dict(zip(header, chain(cells, [""] * len(header)), strict=False))
            extras = {key: cell for key, cell in record.items() if key and cell and key not in known}
            yield from attempt(place, read_message({**record, "metadata": extras}, place, reading))
    except csv.Error as error:
        raise FileError(f"{prefix}line {first} is not valid CSV: {error}.") from None


def _lines(text: TextIO, prefix: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise FileError(f"{prefix}line {number} has more than {_LONGEST_LINE:,} characters.")
        yield line
    yield _END


def _find_header(lines: Iterator[str], prefix: str) -> tuple[int, str, list[str]]:
    """Read up to the header, and return its line's number, its delimiter and its cells."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
                if is_message(keys_of(cells)):
                    return number, delimiter, cells
    raise FileError(
        f"{prefix}The file is not JSON, and has no CSV header in its first {_HEADER_WITHIN} lines. A header needs "
        "`role` (or `sender`) and `content` (or `text`, `message`), or else `prompt` and `response`."
    )

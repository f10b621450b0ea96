"""Opening a file, an archive or an unpacked export, and handing it to its reader."""

import re
import zlib
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from triaxis_cli.importers.csv_log import read_csv
from triaxis_cli.importers.json_files import read_json
from triaxis_cli.importers.json_stream import JsonStream
from triaxis_cli.importers.naming import Namer
from triaxis_cli.importers.records import Entry, FileError, Reading
from triaxis_cli.importers.sqlite_saver import read_saver

_SQLITE, _ZIP = b"SQLite format 3\0", b"PK"
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_JSON, _JSON_LINES, _TABLES = (".json",), (".jsonl", ".ndjson"), (".csv", ".tsv")
_PEEK = 4096
# Chat compresses about tenfold, and a bomb about a thousandfold.
_MOST_EXPANSION = 300
_HARMLESS_BYTES = 2**24
_ENCRYPTED = 1


def read_file(path: Path, reading: Reading, mask: Callable[[str], str]) -> Iterator[Entry]:
    """Yield everything in a file, each message with an id.

    Raises:
        FileError: The file as a whole cannot be read.
    """
    namer = Namer(mask)
    return namer.file(_entries(path, reading, namer))


def is_triaxis_export(path: Path, encoding: str) -> bool:
    """Say whether `triaxis export` wrote a file."""
    if not path.is_file():
        return False
    with path.open(encoding=encoding, errors="replace") as text:
        return bool(re.match(r'\s*\{[^{}]*"format"\s*:\s*"triaxis"', text.read(_PEEK)))


def _entries(path: Path, reading: Reading, namer: Namer) -> Iterator[Entry]:
    if path.is_dir():
        for name in _chosen([child.name for child in path.iterdir()]):
            with (path / name).open("rb") as file:
                yield from _read_text(file, name, f"{name}, ", reading, namer)
        return
    if not path.is_file():
        raise FileError(f"{path} is not a file that can be read twice. Save it first.")
    with path.open("rb") as file:
        start = file.peek(len(_SQLITE))
        if start.startswith(_SQLITE):
            reading.formats.add("SqliteSaver")
            yield from read_saver(path, reading.hints)
        elif start.startswith((_ZIP + b"\3\4", _ZIP + b"\5\6")):
            yield from _read_zip(file, path.stat().st_size, reading, namer)
        else:
            yield from _read_text(file, path.name, "", reading, namer)


def _read_zip(file: IO[bytes], size: int, reading: Reading, namer: Namer) -> Iterator[Entry]:
    try:
        with ZipFile(file) as archive:
            members = [archive.getinfo(name) for name in _chosen(archive.namelist())]
            _refuse_unsafe(members, size)
            for member in members:
                with archive.open(member) as inner:
                    yield from _read_text(inner, member.filename, f"{member.filename}, ", reading, namer)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(f"The zip is damaged or was not downloaded whole: {error}.") from None


def _refuse_unsafe(members: list[ZipInfo], size: int) -> None:
    # Only with these methods does `zipfile` stop at the size that a member declares.
    if any(each.flag_bits & _ENCRYPTED or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in members):
        raise FileError("The zip is encrypted or uses an unusual compression. Unpack it, and import the folder.")
    packed = min(size, sum(member.compress_size for member in members))
    if (unpacked := sum(member.file_size for member in members)) > max(_HARMLESS_BYTES, _MOST_EXPANSION * packed):
        raise FileError(f"The zip would grow from {packed:,} to {unpacked:,} bytes, as a zip bomb does.")


def _chosen(names: list[str]) -> list[str]:
    """Return an export's files of conversations, or else its only file that could be read."""
    paths = {name: PurePosixPath(name) for name in sorted(names) if not PurePosixPath(name).name.startswith(".")}
    if found := [name for name, path in paths.items() if _CONVERSATIONS.fullmatch(path.name)]:
        return found
    found = [name for name, path in paths.items() if path.suffix.lower() in (*_JSON, *_JSON_LINES, *_TABLES)]
    if len(found) == 1:
        return found
    if "xl/workbook.xml" in paths:
        raise FileError("The file is an Excel workbook. Save it as CSV UTF-8.")
    raise FileError("There is no conversations.json in it. Name the file to import, unpacked if need be.")


def _read_text(file: IO[bytes], name: str, prefix: str, reading: Reading, namer: Namer) -> Iterator[Entry]:
    encoding, suffix = reading.hints.encoding, PurePosixPath(name).suffix.lower()
    text = TextIOWrapper(file, encoding=encoding)
    try:
        start = text.read(_PEEK).lstrip("\ufeff \t\n")
        text.seek(0)
        if "\0" in start[:2]:  # UTF-16 without a byte-order mark is valid UTF-8
            raise UnicodeError
        if suffix in (*_JSON, *_JSON_LINES) or (suffix not in _TABLES and start[:1] in "[{"):
            yield from read_json(
                JsonStream(text, prefix, by_line=suffix in _JSON_LINES and start[:1] != "["), reading, namer
            )
        else:
            yield from read_csv(text, prefix, reading)
    except UnicodeError:
        shown = encoding.removesuffix("-sig")
        raise FileError(f"{name} is not {shown} text. Pass its --encoding, such as utf-16 or cp1252.") from None

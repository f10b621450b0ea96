"""Reading an export back. All of it is checked and masked before the one transaction that stores it."""

import pickle
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from tempfile import TemporaryFile
from typing import IO, Any

import orjson
from sqlalchemy import Table

from triaxis.errors import InvalidInputError, LimitError
from triaxis.language.terms import terms
from triaxis.ledger.audit import write_audit
from triaxis.ledger.owners import ensure_head
from triaxis.ledger.schema.memories import memories, messages
from triaxis.ledger.transfer import FIRST, archived_contents, exported_tables, replace_rows
from triaxis.model.checks import parse
from triaxis.model.times import from_micros
from triaxis.model.transfer import Restored
from triaxis.privacy.guard import Guard
from triaxis.services import Services
from triaxis.transfer.lines import END, JSON_COLUMNS, VERSION, Header, read_row
from triaxis.transfer.masking import Masker
from triaxis.write.drafts import Draft
from triaxis.write.metadata import encode_metadata

_LONGEST_LINE = 2**25
_BATCH = 500

Row = dict[str, Any]


@dataclass
class _Export:
    """An export that is being read."""

    services: Services
    masker: Masker
    sequence: int = 0
    contents: list[tuple[str, str, bytes]] = field(default_factory=list)

    def rows(self, file: IO[bytes]) -> Iterator[tuple[str, Row]]:
        """Yield the rows as they are to be stored, each with its table's name."""
        lines = _lines(file)
        self.sequence = _read_header(next(lines, (1, {}))[1]).sequence
        tables, reached = {str(table.name): table for table in exported_tables()}, 0
        for count, (number, fields) in enumerate(lines):
            if END in fields:
                if fields.get("rows") != count or next(lines, None):
                    raise InvalidInputError(f"line {number}: the export's last line does not match the lines it has.")
                return
            try:
                if (table := tables.get(name := str(fields.pop("table", "")))) is None:
                    raise InvalidInputError(f"an export has no table {name[:40]!r}")
                if (stage := FIRST.index(table) if table in FIRST else len(FIRST)) < reached:
                    raise InvalidInputError(f"{name} must come earlier; keep the lines in the order of the export")
                reached, row = stage, self._prepared(table, fields)
            except InvalidInputError as error:
                raise type(error)(f"line {number}: {error}") from None
            except (RecursionError, orjson.JSONEncodeError):
                raise InvalidInputError(f"line {number} is nested too deeply.") from None
            if row is not None:
                yield name, row
        raise InvalidInputError("The export is cut short: its last line is missing.")

    def _prepared(self, table: Table, fields: Row) -> Row | None:
        row, limits = read_row(table, fields), self.services.settings.limits
        if len(row.get("text", "")) > limits.message_chars:
            raise LimitError(f"its text has more than {limits.message_chars:,} characters (limits.message_chars)")
        only = row.pop("terms", None)
        if not self.masker.mask(table, row):
            return None
        for name in JSON_COLUMNS & row.keys():
            if row[name] is not None:
                row[name] = (
                    encode_metadata(row[name], limits) if name == "metadata" else orjson.dumps(row[name]).decode()
                )
        if table is messages:
            said = {name: row[name] for name in ("id", "role", "speaker", "session", "agent", "expires", "metadata")}
            row["digest"] = Draft(index=0, at=from_micros(row["at"]), text=row["text"], **said).digest
            self.contents.append((row["session"], row["id"], row["digest"]))
        elif table is memories:
            found = terms(row["text"])
            if only is not None:
                found = list(filter(set(found).__contains__, only.split()))
            row |= {"terms": " ".join(found), "length": len(found)}
        if max(row.get("sequence", 0), row.get("number", 0) if table in (messages, memories) else 0) > self.sequence:
            raise InvalidInputError("its number is past the header's sequence")
        return row


def restore(services: Services, file: IO[bytes], user_id: str) -> Restored:
    """Store an export for a user who has no memories. For one who has all of its messages, do nothing."""
    export = _Export(services, Masker(services.part(Guard), user_id))
    # The spool keeps memory flat, and holds only what was masked.
    with TemporaryFile() as spool:
        batches = 0
        for name, same in groupby(export.rows(file), lambda each: each[0]):
            for batch in _batched(row for _, row in same):
                pickle.dump((name, batch), spool)
                batches += 1
        spool.seek(0)
        with services.database.write() as connection:
            head = ensure_head(connection, user_id)
            if held := archived_contents(connection, head.owner):
                if held.issuperset(export.contents):
                    return Restored(stored=0, duplicates=len(export.contents))
                raise InvalidInputError(
                    "The user already has other memories, and an export is not merged with them. "
                    "Restore it under another user id or into another store, or forget everything first."
                )
            replace_rows(connection, head, (pickle.load(spool) for _ in range(batches)), export.sequence)
            restored = Restored(stored=len(export.contents), masked=export.masker.masked)
            write_audit(connection, head.owner, "restore", services.clock(), restored.model_dump(), keep=None)
    return restored


def _batched(rows: Iterator[Row]) -> Iterator[list[Row]]:
    return iter(lambda: list(islice(rows, _BATCH)), [])


def _lines(file: IO[bytes]) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            continue
        try:
            fields = orjson.loads(line)
        except orjson.JSONDecodeError:
            fields = None
        if not isinstance(fields, dict):
            raise InvalidInputError(f"line {number} is not a whole JSON object in UTF-8, as each line of an export is.")
        yield number, fields


def _read_header(fields: Row) -> Header:
    if fields.get("format") != "triaxis":
        raise InvalidInputError("The file is not a Triaxis export: its first line is no header.")
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InvalidInputError(
            f"The export has format version {version}; this Triaxis reads up to {VERSION}. Upgrade it."
        )
    return parse(Header, fields, "line 1: header")

"""The export's format: JSON Lines, with a header, a line for each row, and a count at the end.

A release must open every earlier version. If a change to a table stops the sample in the tests from opening, raise
`VERSION` and convert the older rows in `read_row`.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

import orjson
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, Strict, create_model
from sqlalchemy import BigInteger, Column, Table

from triaxis.facts.statements import Slot
from triaxis.language.terms import terms
from triaxis.ledger.rows import PASSAGE, Change, Relation
from triaxis.ledger.schema.memories import memories
from triaxis.model.axes import Layer, Origin, Role, Tense
from triaxis.model.checks import MAX_ID_CHARS, clean_text, parse
from triaxis.model.times import DAY, SECOND

VERSION = 1
END = "end"

JSON_COLUMNS = frozenset({"metadata", "details", "hits", "verdicts"})
LABELS = frozenset({"id", "session", "agent", "speaker", "kind", "generation", "prediction", "step", "action"})
"""Columns of ids and names, which are opaque. Any other text is taken for the user's, and is masked."""

_COMPUTED = frozenset({"owner", "digest", "terms", "length"})
_TIME = Annotated[int, Strict(), Field(ge=-719_000 * DAY, le=2_932_000 * DAY)]  # the years 1 to 9999
_SHARE = Annotated[float, Field(ge=0, le=1)]
_NARROWER: dict[str, Any] = {
    **dict.fromkeys(["at", "recorded_at", "event_start", "event_end", "expires", "since"], _TIME),
    "utc_offset": Annotated[int, Strict(), Field(gt=-DAY // SECOND, lt=DAY // SECOND)],
    "number": Annotated[int, Strict(), Field(ge=0, lt=2**53)],
    "intensity": _SHARE,
    "valence": Annotated[float, Field(ge=-1, le=1)],
    "role": Role,
    "layer": Layer,
    "tense": Tense,
    "origin": Origin,
    "relation": Relation,
    "slot": Slot,
    "changes.kind": Change,
}


class Header(BaseModel):
    """The first line."""

    format: Literal["triaxis"]
    version: int = Field(ge=1)
    user_id: str
    exported_at: str
    sequence: int = Field(ge=0, lt=2**53)


def write_line(fields: Mapping[str, Any]) -> bytes:
    """Encode a line."""
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE, default=lambda data: b64encode(data).decode())


def write_row(table: Table, row: Mapping[str, Any]) -> bytes:
    """Encode a row, without the columns that follow from the others."""
    fields = {str(name): value for name, value in row.items() if name not in _COMPUTED}
    fields |= {name: orjson.loads(fields[name]) for name in JSON_COLUMNS if fields.get(name)}
    # A memory may be found by only some of its words, as a reflection is.
    if table is memories and row["kind"] != PASSAGE and row["terms"].split() != terms(row["text"]):
        fields["terms"] = row["terms"]
    return write_line({"table": str(table.name), **fields})


def read_row(table: Table, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Check a line's fields against its table. JSON columns stay decoded."""
    return dict(parse(_model_of(table), fields, table.name))


@cache
def _model_of(table: Table) -> type[BaseModel]:
    fields: dict[str, Any] = {
        column.name: (_type_of(column) | None, None) if column.nullable else (_type_of(column), ...)
        for column in table.c
        if column.name not in _COMPUTED
    }
    if table is memories:
        fields["terms"] = (str | None, None)
    return create_model(table.name, __config__=ConfigDict(extra="forbid"), **fields)


def _type_of(column: Column[Any]) -> Any:
    kind = column.type.python_type
    if narrower := _NARROWER.get(str(column), _NARROWER.get(column.name)):
        return narrower
    if column.name in JSON_COLUMNS:
        return dict[str, Any]
    if kind is bytes:
        return Annotated[bytes, BeforeValidator(lambda text: b64decode(str(text), validate=True))]
    if kind is int:
        bound = 2**63 if isinstance(column.type, BigInteger) else 2**31
        return Annotated[int, Strict(), Field(ge=-bound, lt=bound)]
    if kind is str:
        most = MAX_ID_CHARS if column.name in LABELS else None
        return Annotated[str, Field(max_length=most), AfterValidator(lambda text: clean_text(text, "text"))]
    return kind

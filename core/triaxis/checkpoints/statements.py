"""Statements that run at every step of a graph, compiled once and handed straight to the driver.

They take the database so little time that SQLAlchemy's work around each execution would be most of a step's cost.
Their parameters and columns are numbers, text, booleans and bytes, which drivers take and give as they are.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Insert, Select, Table
from sqlalchemy.engine import Dialect
from sqlalchemy.exc import DBAPIError

Parameters = Mapping[str, object]


class _Compiled:
    def __init__(self, statement: Select[Any] | Insert, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        self._sql = str(compiled)
        self._order = compiled.positiontup
        self._constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}

    def run(self, connection: Connection, rows: Sequence[Parameters]) -> tuple[list[Any], int]:
        """Execute with each row of parameters, and return the rows read and the number written."""
        named = [{**self._constants, **row} for row in rows]
        bound = named if self._order is None else [[row[name] for name in self._order] for row in named]
        cursor: Any = connection.connection.cursor()
        try:
            if len(bound) == 1:
                cursor.execute(self._sql, bound[0])
            else:
                cursor.executemany(self._sql, bound)
            return cursor.fetchall() if cursor.description else [], cursor.rowcount
        except connection.dialect.loaded_dbapi.Error as error:
            raise DBAPIError(self._sql, None, error) from error
        finally:
            cursor.close()


class _Statement:
    def __init__(self, build: Callable[[str], Select[Any] | Insert]) -> None:
        self._build = build
        self._by_dialect: dict[str, _Compiled] = {}

    def _run(self, connection: Connection, rows: Sequence[Parameters]) -> tuple[list[Any], int]:
        dialect = connection.dialect
        if dialect.name not in self._by_dialect:
            self._by_dialect[dialect.name] = _Compiled(self._build(dialect.name), dialect)
        return self._by_dialect[dialect.name].run(connection, rows)


class Query(_Statement):
    """A select with a fixed number of parameters."""

    def __init__(self, statement: Select[Any]) -> None:
        super().__init__(lambda _: statement)
        self._row: Any = namedtuple("Row", statement.selected_columns.keys())  # type: ignore[misc]

    def all(self, connection: Connection, parameters: Parameters) -> list[Any]:
        """Return the rows as named tuples."""
        return [self._row._make(row) for row in self._run(connection, [parameters])[0]]

    def first(self, connection: Connection, parameters: Parameters) -> Any:
        """Return the first row, or `None`."""
        return next(iter(self.all(connection, parameters)), None)


class Upsert(_Statement):
    """An insert of whole rows, which replaces or keeps a row that has the same primary key."""

    def __init__(self, table: Table, *, replace: bool) -> None:
        super().__init__(lambda dialect: upsert(dialect, table, replace=replace))

    def run(self, connection: Connection, rows: Sequence[Parameters]) -> int:
        """Return how many of the rows were written."""
        return self._run(connection, rows)[1] if rows else 0


def upsert(dialect: str, table: Table, *, replace: bool) -> Insert:
    """Return an insert that replaces or keeps a conflicting row, which each dialect spells for itself."""
    plain = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    others = {column.name: plain.excluded[column.name] for column in table.columns if not column.primary_key}
    replacing: Insert = plain.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)
    keeping: Insert = plain.on_conflict_do_nothing()
    return replacing if replace else keeping

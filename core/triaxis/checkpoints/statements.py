"""Inserts that meet an existing row, which each database spells through its own dialect."""

from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import Insert, Table


@cache
def insert_new(dialect: str, table: Table) -> Insert:
    """Return an insert that leaves existing rows as they are."""
    statement: Insert = _insert(dialect, table).on_conflict_do_nothing()
    return statement


@cache
def insert_or_replace(dialect: str, table: Table) -> Insert:
    """Return an insert that overwrites the row with the same primary key."""
    plain = _insert(dialect, table)
    others = {column.name: plain.excluded[column.name] for column in table.columns if not column.primary_key}
    statement: Insert = plain.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)
    return statement


def _insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)

"""Fixed statistics for SQLite's query planner."""

from sqlalchemy import Connection, text

_INDEXES = text("""
    SELECT t.name, i.name, i."unique", (SELECT group_concat(name) FROM pragma_index_info(i.name))
    FROM sqlite_master AS t, pragma_index_list(t.name) AS i WHERE t.type = 'table'
""")
_ROWS = 1_000_000
# Only the memories that were served have usage, so a join of the two should start from it.
_FEWER_ROWS = {"usage": 10_000}
# Columns that many rows share. Any other is taken to narrow a search to a handful.
_BROAD = {"owner": 10, "kind": 4, "relation": 2, "session": 100}
_HANDFUL = 5


def describe_indexes(connection: Connection) -> None:
    """Tell SQLite that one owner may hold much of a table.

    Without statistics it takes `owner = ?` to leave ten rows, and scans all of an owner's rather than use a better
    index. Fixed figures give every store the same plans, where `ANALYZE` would describe it as it was when small.
    """
    connection.exec_driver_sql("ANALYZE sqlite_master")
    connection.exec_driver_sql("DELETE FROM sqlite_stat1")
    rows = [
        (table, index, " ".join(map(str, _rows_left(table, columns.split(","), unique=unique))))
        for table, index, unique, columns in connection.execute(_INDEXES).all()
    ]
    connection.exec_driver_sql("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", rows)
    connection.exec_driver_sql("ANALYZE sqlite_master")  # makes the planner read them


def _rows_left(table: str, columns: list[str], *, unique: bool) -> list[int]:
    left = [_FEWER_ROWS.get(table, _ROWS)]
    for column in columns:
        left.append(max(left[-1] // _BROAD[column], 1) if column in _BROAD else min(left[-1], _HANDFUL))
    return [*left[:-1], 1] if unique else left

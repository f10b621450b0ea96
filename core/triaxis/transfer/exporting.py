"""Writing a user's export."""

from collections import Counter
from datetime import datetime
from typing import IO

from sqlalchemy import Connection

from triaxis.ledger.owners import Head
from triaxis.ledger.transfer import exported_tables, read_rows
from triaxis.model.transfer import Exported
from triaxis.transfer.lines import END, VERSION, Header, write_line, write_row


def write_export(connection: Connection, head: Head, file: IO[bytes], *, user_id: str, now: datetime) -> Exported:
    """Write all of an owner's rows. The connection must be a snapshot."""
    header = Header(
        format="triaxis", version=VERSION, user_id=user_id, exported_at=now.isoformat(), sequence=head.sequence
    )
    file.write(write_line(header.model_dump()))
    rows: Counter[str] = Counter()
    for table in exported_tables():
        for row in read_rows(connection, head.owner, table):
            file.write(write_row(table, row))
            rows[str(table.name)] += 1
    file.write(write_line({END: True, "rows": rows.total()}))
    return Exported(rows=rows)

"""Everything that was written for an owner, as plain values."""

import json
from collections.abc import Iterator

from sqlalchemy import Connection, select

from triaxis.ledger.rows import PASSAGE
from triaxis.ledger.schema.memories import memories, messages


def texts_after(connection: Connection, owner: int, number: int) -> Iterator[list[object]]:
    """Yield the text, speaker and metadata of each later message, and of each later memory that is not cut from one."""
    for table, conditions in ((messages, []), (memories, [memories.c.kind != PASSAGE])):
        later = select(table.c.text, table.c.speaker, table.c.metadata).where(
            table.c.owner == owner, table.c.number > number, *conditions
        )
        for text, speaker, metadata in connection.execute(later):
            yield [text, speaker, metadata and json.loads(metadata)]

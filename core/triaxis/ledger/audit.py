"""Writing and reading the audit log."""

from collections.abc import Mapping
from datetime import datetime

import orjson
from sqlalchemy import Connection, delete, func, insert, select

from triaxis.ledger.schema.audit import audit
from triaxis.model.audit import AuditRecord
from triaxis.model.times import from_micros, to_micros


def write_audit(
    connection: Connection, owner: int, action: str, at: datetime, details: Mapping[str, object], *, keep: int | None
) -> None:
    """Append a record, whose details must hold no user text, and keep only the last `keep` of its action."""
    same = (audit.c.owner == owner) & (audit.c.action == action)
    number = (connection.scalar(select(func.max(audit.c.number)).where(same)) or 0) + 1
    row = {"owner": owner, "action": action, "number": number, "at": to_micros(at)}
    connection.execute(insert(audit), row | {"details": orjson.dumps(details).decode()})
    if keep is not None and number > keep:
        connection.execute(delete(audit).where(same, audit.c.number <= number - keep))


def read_audit(connection: Connection, owner: int, *, action: str | None, limit: int) -> list[AuditRecord]:
    """Return an owner's records, newest first."""
    query = select(audit).where(audit.c.owner == owner).order_by(audit.c.at.desc(), audit.c.number.desc())
    if action is not None:
        query = query.where(audit.c.action == action)
    return [
        AuditRecord(action=row.action, at=from_micros(row.at), details=orjson.loads(row.details))
        for row in connection.execute(query.limit(limit))
    ]

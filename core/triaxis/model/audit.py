"""Audit records as callers see them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel


class AuditRecord(BaseModel, frozen=True):
    """Something that was done to a user's memories. It holds none of their text."""

    action: str
    at: datetime
    details: dict[str, Any]

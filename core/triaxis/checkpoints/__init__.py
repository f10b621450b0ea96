"""Agent frameworks' checkpoints, kept in the ledger as bytes. An adapter supplies the serialization."""

from triaxis.checkpoints.records import (
    Address,
    Append,
    AppendConflictError,
    Blob,
    Group,
    History,
    Pointer,
    Saved,
    Value,
    Write,
)
from triaxis.checkpoints.store import Checkpoints

__all__ = [
    "Address",
    "Append",
    "AppendConflictError",
    "Blob",
    "Checkpoints",
    "Group",
    "History",
    "Pointer",
    "Saved",
    "Value",
    "Write",
]

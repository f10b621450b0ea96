"""The options that commands share, and opening the store that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from triaxis import Memory

Store = Annotated[str, typer.Option("--store", envvar="TRIAXIS_STORE", metavar="PLACE", help="The store's folder.")]
User = Annotated[str, typer.Option("--user", envvar="TRIAXIS_USER", metavar="ID", help="Whose memory.")]
AnyUser = Annotated[str | None, typer.Option("--user", metavar="ID", help="Whose memory. By default, everyone's.")]
Session = Annotated[str | None, typer.Option("--session", metavar="ID", help="The conversation.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

DEFAULT_STORE = "./memory"


def open_store(place: str, *, create: bool = False, worker: bool = False) -> "Memory":
    """Open a store. Only commands that add to one may create it, so that a mistyped path is noticed."""
    from triaxis import Memory, StorageError
    from triaxis.ledger.database import FILE_NAME

    if not create and not Path(place, FILE_NAME).expanduser().is_file():
        raise StorageError(f"There is no store at {place}.")
    return Memory(place, settings={"worker": worker})

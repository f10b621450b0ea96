"""The options that commands share, and opening the store that they name."""

from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.output import warn

if TYPE_CHECKING:
    from triaxis import Memory

Store = Annotated[
    str, typer.Option("--store", envvar="TRIAXIS_STORE", metavar="PLACE", help="A folder, or a postgresql:// URL.")
]
User = Annotated[str, typer.Option("--user", envvar="TRIAXIS_USER", metavar="ID", help="Whose memory.")]
AnyUser = Annotated[str | None, typer.Option("--user", metavar="ID", help="Whose memory. By default, everyone's.")]
Session = Annotated[str | None, typer.Option("--session", metavar="ID", help="The conversation.")]
AsOf = Annotated[str | None, typer.Option(metavar="TIME", help="Read the memory as it stood then, in ISO 8601.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

DEFAULT_STORE = "./memory"


def open_store(
    place: str, *, user: str | None = None, create: bool = False, worker: bool = False, drain: bool = True
) -> "Memory":
    """Open a store.

    Args:
        place: Its folder or URL.
        user: Warn if this user has no memories, so that a mistyped id is noticed.
        create: Only commands that add to a store may create it, so that a mistyped path is noticed.
        worker: Do background work on a thread.
        drain: Do some background work on closing.
    """
    from triaxis import Memory

    memory = Memory(place, settings={"worker": worker, **({} if drain else {"drain_seconds": 0})}, create=create)
    if user is not None and not memory.list(user_id=user, where={"layer": "archival"}, limit=1).items:
        warn(f"the store has no memories of {user!r}. `triaxis users` lists those it has.")
    return memory

"""`backup` and `move`."""

from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, Json, Store, open_store
from triaxis_cli.output import plain, print_json

if TYPE_CHECKING:
    from triaxis.front.backup import Copy

app = typer.Typer()


@app.command()
def backup(
    place: Annotated[str, typer.Argument(help="A new folder, or the URL of an empty PostgreSQL store.")],
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> None:
    """Copy the store while it is in use. To restore, back the copy up in turn."""
    with open_store(store, drain=False) as memory:
        _report(memory.backup(place), json=json)


@app.command()
def move(
    url: Annotated[str, typer.Argument(help="An empty PostgreSQL store. PGPASSWORD may hold its password.")],
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> None:
    """Move a folder's store to PostgreSQL. The folder stays, and refuses writes from then on."""
    with open_store(store, drain=False) as memory:
        _report(memory.move(url), json=json)


def _report(copy: "Copy", *, json: bool) -> None:
    if json:
        print_json(copy)
    else:
        typer.echo(plain(f"Copied {sum(copy.rows.values()):,} rows to {copy.place}, and verified them."))

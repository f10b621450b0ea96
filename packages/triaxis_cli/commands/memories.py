"""`add` and `recall`."""

from typing import Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, AsOf, Json, Session, Store, User, open_store
from triaxis_cli.output import plain, print_hits, print_json, warn

app = typer.Typer()


@app.command()
def add(
    text: str,
    user: User,
    store: Store = DEFAULT_STORE,
    session: Session = None,
    role: Annotated[str, typer.Option(help="user, assistant, tool or document.")] = "user",
    at: Annotated[str | None, typer.Option(help="When it was said, in ISO 8601.")] = None,
    json: Json = False,
) -> None:
    """Remember a message."""
    with open_store(store, create=True) as memory:
        added = memory.add({"role": role, "content": text}, user_id=user, session_id=session, at=at)
    if json:
        print_json(added)
    else:
        typer.echo(f"Stored {added.stored[0].message_id}." if added.stored else "Nothing stored: the text is empty.")


@app.command()
def recall(
    query: str,
    user: User,
    store: Store = DEFAULT_STORE,
    session: Session = None,
    limit: int = 10,
    as_of: AsOf = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each channel's share of the scores.")] = False,
    context: Annotated[bool, typer.Option("--context", help="Print the block that a prompt would get.")] = False,
    json: Json = False,
) -> None:
    """Find the memories that bear on a query."""
    with open_store(store, user=user) as memory:
        found = memory.recall(query, user_id=user, session_id=session, limit=limit, as_of=as_of)
    for part, reason in found.degraded.items():
        warn(f"recalled without {part}: {reason}")
    if json:
        print_json(found)
    elif context:
        typer.echo(plain(found.context()))
    elif relevant := [hit for hit in found.hits if hit.relevant]:
        print_hits(relevant, explain=explain)
    else:
        typer.echo("Nothing relevant is remembered.")

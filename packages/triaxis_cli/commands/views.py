"""`facts`, `domains`, `predict`, `users` and `stats`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, AnyUser, AsOf, Json, Store, User, open_store
from triaxis_cli.output import print_json, print_table, warn

if TYPE_CHECKING:
    from triaxis import Memory
    from triaxis.model.facts import Fact

app = typer.Typer()


@app.command()
def facts(
    user: User,
    store: Store = DEFAULT_STORE,
    history: Annotated[bool, typer.Option("--history", help="Include the facts that no longer hold.")] = False,
    as_of: AsOf = None,
    inferred: Annotated[bool, typer.Option("--inferred", help="Show what models concluded instead.")] = False,
    json: Json = False,
) -> None:
    """Show what a user has stated about themselves."""
    if inferred and (history or as_of):
        raise typer.BadParameter("--inferred shows the present, without --history or --as-of.")
    with open_store(store, user=user) as memory:
        found = (
            memory.inferences(user_id=user) if inferred else memory.facts(user_id=user, as_of=as_of, history=history)
        )
        _warn_if_behind(memory, user)
    rows = [(_slot(fact), fact.text, fact.valid_from.date(), fact.valid_to and fact.valid_to.date()) for fact in found]
    _show(found, ["about", "inferred" if inferred else "said", "from", "until"], rows, json=json, none="No facts.")


@app.command()
def domains(user: User, store: Store = DEFAULT_STORE, json: Json = False) -> None:
    """Show the topics of a user's memories."""
    with open_store(store, user=user) as memory:
        found = memory.domains(user_id=user)
        _warn_if_behind(memory, user)
    rows = [(domain.id, domain.label, domain.size, domain.state) for domain in found]
    _show(found, ["id", "label", "memories", "state"], rows, json=json, none="No domains yet.")


@app.command()
def predict(
    situation: Annotated[str, typer.Argument(help='Such as "I\'m stressed" or "next Friday".')],
    user: User,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> None:
    """Say what a user is expected to do in a situation."""
    with open_store(store, user=user) as memory:
        _warn_if_behind(memory, user)
        found = memory.predict(situation, user_id=user)
    rows = [
        (f"{each.confidence:.0%}", each.situation, each.expectation, "tentative" if each.tentative else each.basis)
        for each in found
    ]
    _show(found, ["confidence", "situation", "expectation", "basis"], rows, json=json, none="Nothing to go on.")


@app.command()
def users(store: Store = DEFAULT_STORE, json: Json = False) -> None:
    """List the users who have memories."""
    with open_store(store) as memory:
        found = memory.users()
    _show(found, ["user"], [[name] for name in found], json=json, none="No users.")


@app.command()
def stats(store: Store = DEFAULT_STORE, user: AnyUser = None, json: Json = False) -> None:
    """Count messages, memories and waiting work."""
    with open_store(store, user=user) as memory:
        found = memory.stats(user_id=user)
    rows: list[tuple[str, object]] = []
    for name, value in found:
        if isinstance(value, dict):
            rows += [(f"  {layer}", f"{size:,}") for layer, size in value.items()]
        else:
            rows.append((name, f"{value:,}" if isinstance(value, int) else value and value.date()))
    _show(found, ["", "total"], rows, json=json, none="")


def _show(found: object, headers: Sequence[str], rows: Sequence[Sequence[object]], *, json: bool, none: str) -> None:
    if json:
        print_json(found)
    elif rows:
        print_table(headers, rows)
    else:
        typer.echo(none)


def _slot(fact: "Fact") -> str:
    whose = [name for name in (fact.speaker, fact.subject) if name not in (None, "self")]
    return " ".join([*(f"{name}'s" for name in whose), fact.slot])


def _warn_if_behind(memory: "Memory", user: str) -> None:
    if waiting := memory.stats(user_id=user).unembedded:
        warn(f"{waiting:,} memories have yet to be read. Run `triaxis consolidate`.")

"""`consolidate`, `worker` and `reindex`."""

from contextlib import suppress
from threading import Event
from typing import TYPE_CHECKING

import typer

from triaxis_cli.options import DEFAULT_STORE, AnyUser, Json, Store, open_store
from triaxis_cli.output import print_json, print_table

if TYPE_CHECKING:
    from triaxis import Consolidation

app = typer.Typer()


@app.command()
def consolidate(store: Store = DEFAULT_STORE, user: AnyUser = None, json: Json = False) -> None:
    """Run pending background work to its end."""
    with open_store(store, user=user) as memory:
        _report(memory.consolidate(user_id=user), json=json)


@app.command()
def worker(store: Store = DEFAULT_STORE) -> None:
    """Do background work as it arrives, until stopped."""
    import signal

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_store(store, worker=True), suppress(KeyboardInterrupt):
        typer.echo("Working. Stop with Ctrl-C.", err=True)
        Event().wait()


@app.command()
def reindex(store: Store = DEFAULT_STORE, json: Json = False) -> None:
    """Embed every memory again, with the model in TRIAXIS_EMBEDDING_MODEL."""
    with open_store(store) as memory:
        _report(memory.reindex(), json=json)


def _report(report: "Consolidation", *, json: bool) -> None:
    if json:
        print_json(report)
    else:
        rows = [(step.name, step.processed, f"{step.seconds:.2f}", step.error) for step in report.steps]
        print_table(["step", "memories", "seconds", "error"], rows)
    if not report.ok:
        raise typer.Exit(1)

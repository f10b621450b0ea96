"""`doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, Json, Store, open_store
from triaxis_cli.output import print_json, print_table

if TYPE_CHECKING:
    from triaxis.model.health import Health

app = typer.Typer()


@app.command()
def doctor(
    store: Store = DEFAULT_STORE,
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild what has drifted, and retry what failed.")] = False,
    json: Json = False,
) -> None:
    """Check the backends, the queue and the indexes. The exit code is 1 if anything is wrong."""
    with open_store(store, drain=False) as memory:
        health = memory.repair() if repair else memory.health(deep=True)
    (print_json if json else _print)(health)
    if not health.ok:
        raise typer.Exit(1)


def _print(health: "Health") -> None:
    print_table(["part", "state", "detail"], [(name, c.status, c.detail) for name, c in health.checks.items()])
    if health.drift:
        typer.echo()
        rows = [(name, drift.users, drift.missing, drift.extra) for name, drift in health.drift.items()]
        print_table(["index", "users with drift", "missing", "extra"], rows)
    if work := health.queue.set_aside:
        typer.echo()
        jobs = [(job.user_id, job.step, job.memory_id or "all", job.attempts, job.error) for job in work]
        print_table(["set aside for", "step", "memory", "attempts", "error"], jobs)
    if work or any(drift.users for drift in health.drift.values()):
        typer.echo("\n`triaxis doctor --repair` rebuilds the indexes and retries what is set aside.")

"""`forget`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, Json, Session, Store, User, open_store
from triaxis_cli.output import plain, print_json, print_table

if TYPE_CHECKING:
    from triaxis.erasure.receipt import Receipt
    from triaxis.model.records import Record

app = typer.Typer()

_ROWS_SHOWN = 50
_CHARS_SHOWN = 200


@app.command()
def forget(
    user: User,
    about: Annotated[str | None, typer.Argument(help='Topics or entities: "my salary and my family".')] = None,
    store: Store = DEFAULT_STORE,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A message or memory. Repeatable.")
    ] = None,
    session: Session = None,
    agent: Annotated[str | None, typer.Option(metavar="ID", help="The agent that took part.")] = None,
    start: Annotated[str | None, typer.Option(help="From this time on, in ISO 8601.")] = None,
    end: Annotated[str | None, typer.Option(help="Before this time, in ISO 8601.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="All of the user's data.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    json: Json = False,
) -> None:
    """Erase for good what meets all the conditions, after showing it and asking."""
    with open_store(store) as memory:
        erase = partial(
            memory.forget,
            user_id=user,
            ids=ids or None,
            session_id=session,
            agent_id=agent,
            about=about,
            start=start,
            end=end,
            everything=everything,
        )
        if dry_run or not yes:
            preview = erase(dry_run=True)
            if dry_run or preview.is_empty:
                (print_json if json else _print_preview)(preview)
                return
            if not json:
                _print_preview(preview)
            typer.confirm(f"Erase {_counts(preview)} for good?", abort=True, err=True)
        receipt = erase()
        # There may be no worker to do it later.
        if memory.compact():
            left = {place: why for place, why in receipt.pending.items() if place not in ("ledger", "vector_index")}
            receipt = receipt.model_copy(update={"pending": left})
    (print_json if json else _print_receipt)(receipt)


def _print_preview(preview: "Receipt") -> None:
    if preview.preview:
        _print_records(preview.preview)
    for name in preview.deleted_threads:
        typer.echo(f"Thread {plain(name)} would be deleted.")
    for name in preview.blanked_threads:
        typer.echo(f"Thread {plain(name)} would have its copies blanked.")
    typer.echo("Nothing matches." if preview.is_empty else f"This would erase {_counts(preview)}.")
    if preview.related:
        typer.echo("These may be related, and would stay. Erase any of them with --id.")
        _print_records(preview.related)


def _print_receipt(receipt: "Receipt") -> None:
    typer.echo("Nothing matches." if receipt.is_empty else f"Erased {_counts(receipt)}.")
    for place, why in receipt.pending.items():
        typer.echo(f"Pending in {place}: {why}")


def _print_records(records: "list[Record]") -> None:
    rows = [[record.id, record.at.date(), record.layer, record.text[:_CHARS_SHOWN]] for record in records[:_ROWS_SHOWN]]
    print_table(["id", "date", "layer", "text"], rows)
    if len(records) > _ROWS_SHOWN:
        typer.echo(f"And {len(records) - _ROWS_SHOWN:,} more. See them all with --dry-run --json.")


def _counts(receipt: "Receipt") -> str:
    counts = {
        ("message", "messages"): len(receipt.message_ids),
        ("memory", "memories"): len(receipt.memory_ids),
        ("thread", "threads"): len(receipt.deleted_threads),
        ("store item", "store items"): receipt.items,
    }
    return ", ".join(f"{count:,} {names[count > 1]}" for names, count in counts.items() if count)

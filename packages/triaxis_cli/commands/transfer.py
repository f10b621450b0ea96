"""`import` and `export`."""

import sys
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triaxis_cli.options import DEFAULT_STORE, Json, Store, User, open_store
from triaxis_cli.output import plain, print_json, progress, warn

if TYPE_CHECKING:
    from triaxis import Memory
    from triaxis_cli.importers.loading import Report
    from triaxis_cli.importers.records import Hints

app = typer.Typer()

_PLACES_SHOWN = 5


class DateOrder(StrEnum):
    """How to read 01/02/24."""

    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, help="A file, a zip or an unpacked export.")],
    user: User,
    store: Store = DEFAULT_STORE,
    from_user: Annotated[str | None, typer.Option(metavar="ID", help="Whose records, if the file has several.")] = None,
    session: Annotated[list[str] | None, typer.Option(metavar="ID", help="Take only this conversation.")] = None,
    assistant: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A speaker who is a bot.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of times that give none. By default UTC.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as utf-16 or cp1252.")] = "utf-8-sig",
    consolidate: Annotated[bool, typer.Option(help="Embed and read the messages now, or leave that queued.")] = True,
    json: Json = False,
) -> None:
    """Import chats from ChatGPT, Claude, mem0, JSON, CSV or SqliteSaver, or a Triaxis export."""
    from triaxis_cli.importers.files import is_triaxis_export
    from triaxis_cli.importers.loading import Importer, restore

    hints = _hints(encoding, date_order, timezone, assistant or [])
    importer = None
    if not is_triaxis_export(file, encoding):
        with progress("Checking"):
            importer = Importer(file, hints, user_id=user, from_user=from_user, sessions=session or ())
    elif session or from_user:
        raise typer.BadParameter("A Triaxis export is imported whole, without --session or --from-user.")
    with open_store(store, create=True, drain=False) as memory:
        with progress("Importing", importer.total if importer else None) as advance:
            report = importer.store(memory, advance) if importer else restore(memory, file, user)
        _print_report(report, json=json)
        if consolidate:
            _consolidate(memory, user)
    if not (report.stored or report.duplicates) and report.skipped:
        raise typer.Exit(1)


@app.command()
def export(
    user: User,
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="By default, standard output.")] = None,
    store: Store = DEFAULT_STORE,
    json: Json = False,
) -> None:
    """Write a user's whole memory as JSON Lines."""
    to_file = file is not None and str(file) != "-"
    if file and file.resolve().parent == Path(store).expanduser().resolve() and file.exists():
        raise typer.BadParameter("That would overwrite a file in the store's folder.")
    with open_store(store, user=user) as memory:
        exported = memory.export(file if file and to_file else sys.stdout.buffer, user_id=user)
    if to_file and json:
        print_json(exported)
    elif to_file:
        rows = exported.rows
        typer.echo(f"Exported {rows.get('messages', 0):,} messages and {rows.get('memories', 0):,} memories to {file}.")


def _hints(encoding: str, order: DateOrder | None, zone: str | None, assistants: list[str]) -> "Hints":
    from zoneinfo import ZoneInfo

    from triaxis_cli.importers.records import Hints

    try:
        b"\0\0\0\0".decode(encoding)
    except (LookupError, ValueError):
        raise typer.BadParameter(f"there is no text encoding {encoding!r}", param_hint="--encoding") from None
    try:
        place = None if zone is None else ZoneInfo(zone)
    except (LookupError, ValueError, OSError):
        raise typer.BadParameter(f"{zone!r} is no zone such as Europe/Lisbon", param_hint="--timezone") from None
    return Hints(encoding, order, place, frozenset(name.strip().lower() for name in assistants))


def _consolidate(memory: "Memory", user: str) -> None:
    with progress("Consolidating (after Ctrl-C, `triaxis consolidate` goes on)"):
        report = memory.consolidate(user_id=user)
    for step in report.steps:
        if step.error:
            warn(f"{step.name} failed, and stays queued for `triaxis consolidate`: {step.error}")
    if not report.ok:
        raise typer.Exit(1)


def _print_report(report: "Report", *, json: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    if json:
        print_json({**vars(report), "skipped": [skip._asdict() for skip in report.skipped]})
        return
    typer.echo(
        f"Read as {', '.join(report.formats)}: {report.stored:,} stored, {report.duplicates:,} already there, "
        f"{len(report.skipped):,} skipped, {report.masked:,} masked."
    )
    places = defaultdict(list)
    for skip in report.skipped:
        places[skip.reason].append(skip.place)
    for reason, where in places.items():
        typer.echo(plain(f"Skipped {len(where):,} because {reason}:"))
        for place in where[:_PLACES_SHOWN]:
            typer.echo(plain(f"  {place}"))
        if len(where) > _PLACES_SHOWN:
            typer.echo(f"  and {len(where) - _PLACES_SHOWN:,} more, which --json lists")

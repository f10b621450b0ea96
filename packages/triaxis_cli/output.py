"""Printing results. Remembered text is shown as text: never as markup, and never with control characters."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from triaxis import Hit

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(value: object) -> str:
    """Return a value as text that cannot drive a terminal."""
    return _CONTROL.sub("\ufffd", "" if value is None else str(value))


def warn(text: str) -> None:
    """Print a warning on standard error."""
    typer.echo(plain(f"Warning: {text}"), err=True)


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar on standard error, if that is a terminal, and lend the function that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(title, total=total))


def print_json(value: object) -> None:
    """Print models, lists and dicts as JSON."""
    from pydantic_core import to_json

    typer.echo(to_json(value, indent=2).decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table that wraps to the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console().print(table)


def print_hits(hits: Iterable["Hit"], *, explain: bool) -> None:
    """Print hits, and with `explain` each channel's share of their scores."""
    rows = [
        [
            f"{hit.score:.1f}",
            hit.at.date(),
            _who(hit),
            f"(superseded) {hit.text}" if hit.superseded else hit.text,
            *([_shares(hit)] if explain else []),
        ]
        for hit in hits
    ]
    print_table(["score", "date", "who", "memory", *(["why"] if explain else [])], rows)


def _who(hit: "Hit") -> str:
    is_inferred = hit.origin == "derived" and hit.role in ("user", "document")
    return "inferred" if is_inferred else hit.speaker or hit.role


def _shares(hit: "Hit") -> str:
    ordered = sorted(hit.why.items(), key=lambda share: -abs(share[1]))
    return ", ".join(f"{name}\u00a0{share:+.1f}" for name, share in ordered if abs(share) >= 0.05)

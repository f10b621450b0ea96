"""`eval`: measuring recall and speed, and refitting the ranker."""

from pathlib import Path
from typing import Annotated

import typer

from triaxis_cli.options import Json
from triaxis_cli.output import print_json, print_table

app = typer.Typer(help="Measure recall and speed.", no_args_is_help=True)

Data = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The folder of labelled conversations.")]


@app.command()
def recall(
    data: Data,
    check: Annotated[bool, typer.Option("--check", help="Fail if a set falls below its floor.")] = False,
    json: Json = False,
) -> None:
    """Score recall on labelled conversations, with the settings in TRIAXIS_* variables."""
    from triaxis_eval.recall import FLOORS, score_sets

    scores = score_sets(data)
    _print_figures({name: score.model_dump() for name, score in scores.items()}, json=json)
    if check and (low := [name for name, floor in FLOORS.items() if scores[name].recall < floor]):
        typer.echo(f"Below the floor: {', '.join(f'{name} ({FLOORS[name]})' for name in low)}", err=True)
        raise typer.Exit(1)


@app.command()
def fit(data: Data, json: Json = False) -> None:
    """Refit the ranker, rewrite its weights file, and cross-validate."""
    from triaxis_eval.refit import refit

    _print_figures(refit(data), json=json)


def _print_figures(figures: dict[str, dict[str, object]], *, json: bool) -> None:
    if json:
        print_json(figures)
    else:
        columns = list(dict.fromkeys(column for row in figures.values() for column in row))
        print_table(["", *columns], [[name, *map(row.get, columns)] for name, row in figures.items()])

"""`eval`: measuring recall and speed, and refitting the ranker."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from triaxis_cli.options import Json
from triaxis_cli.output import print_json, print_table

app = typer.Typer(help="Measure recall and speed.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The folder of the standard data sets.")]
Data = Annotated[Path, typer.Argument(exists=True, help="That folder, or a LoCoMo or LongMemEval file.")]
Budget = Annotated[int, typer.Option(min=1, help="The context's budget.")]


class Part(StrEnum):
    """The parts of the benchmark."""

    QUALITY = "quality"
    SPEED = "speed"
    IMPORT = "import"
    INTERFACES = "interfaces"
    LANGGRAPH = "langgraph"


class Feature(StrEnum):
    """The features that have figures of their own."""

    FACTS = "facts"
    GRAPH = "graph"
    DOMAINS = "domains"
    DOMAINS_AT_SCALE = "domains-at-scale"
    PREDICTIONS = "predictions"
    PRIVACY = "privacy"
    SCALING = "scaling"


class Trial(StrEnum):
    """The ways of putting a store under strain."""

    KILLS = "kills"
    CROWD = "crowd"
    OUTAGES = "outages"
    SCALE = "scale"


@app.command()
def recall(
    data: Data,
    max_tokens: Budget = 2000,
    check: Annotated[bool, typer.Option("--check", help="Fail if a standard set falls below its floor.")] = False,
    json: Json = False,
) -> None:
    """Score recall on labelled conversations, with the settings in TRIAXIS_* variables."""
    from triaxis_eval.recall import FLOORS, score_sets

    scores = score_sets(data, max_tokens=max_tokens)
    _show({"recall": {name: score.model_dump() for name, score in scores.items()}}, json=json)
    if check and (low := [name for name, score in scores.items() if score.recall < FLOORS.get(name, 0)]):
        typer.echo(f"Below the floor: {', '.join(f'{name} ({FLOORS[name]})' for name in low)}", err=True)
        raise typer.Exit(1)


@app.command()
def ablate(data: Data, json: Json = False) -> None:
    """Score recall with each channel off in turn."""
    from triaxis_eval.recall import ablate

    _show({"recall@10": ablate(data)}, json=json)


@app.command()
def feature(name: Feature, data: Folder, json: Json = False) -> None:
    """Measure one feature, on and off where that applies."""
    from triaxis_eval.features import FEATURES

    _show(FEATURES[name](data), json=json)


@app.command()
def answers(data: Data, max_tokens: Budget = 2000, json: Json = False) -> None:
    """Have the LLM in TRIAXIS_LLM_* answer from the recalled context, and judge the answers."""
    from triaxis_eval.answers import score_answers
    from triaxis_eval.datasets import stored
    from triaxis_eval.recall import read_sets

    figures = {}
    for name, histories in read_sets(data).items():
        with stored(histories) as memory:
            figures[name] = score_answers(memory, histories, max_tokens=max_tokens)
    _show({"answers": figures}, json=json)


@app.command()
def fit(data: Folder, json: Json = False) -> None:
    """Refit the ranker, rewrite its weights file, and cross-validate."""
    from triaxis_eval.refit import refit

    _show({"recall@10": refit(data)}, json=json)


@app.command()
def bench(
    data: Folder,
    only: Annotated[list[Part] | None, typer.Option(help="Run only these parts.")] = None,
    size: Annotated[list[int] | None, typer.Option(min=1, help="Store sizes: 600, 10000 and 100000.")] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw recall times in this PNG or SVG file.")] = None,
    json: Json = False,
) -> None:
    """Run Triaxis beside its peers. `make bench` installs them."""
    from triaxis_eval.bench.chart import draw
    from triaxis_eval.bench.parts import run_parts

    tables = run_parts(data, only or list(Part), size or [600, 10_000, 100_000])
    _show(tables, json=json)
    if chart and Part.SPEED in (only or Part):
        draw(tables, chart)


@app.command()
def stress(
    trial: Trial,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="An empty PostgreSQL store, not a new folder.")
    ] = None,
    json: Json = False,
) -> None:
    """Kill, crowd, starve or fill a scratch store, and report what was lost."""
    from triaxis_eval.stress.trials import run_trial

    _show({trial: {name: {"": value} for name, value in run_trial(trial, server).items()}}, json=json)


def _show(tables: Mapping[str, Mapping[str, Mapping[str, object]]], *, json: bool) -> None:
    if json:
        print_json(tables)
        return
    for title, figures in tables.items():
        columns = list(dict.fromkeys(column for row in figures.values() for column in row))
        print_table(
            [title, *columns],
            [[name, *(_rounded(row.get(column)) for column in columns)] for name, row in figures.items()],
        )
        typer.echo()


def _rounded(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value

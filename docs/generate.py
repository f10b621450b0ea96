"""Write the reference pages that come from the code: `python docs/generate.py`."""

import ast
import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from triaxis import Settings, plugins
from triaxis.recall.evidence import CHANNELS
from triaxis.switches import known_switches
from triaxis_cli.app import app

_NOTICE = "<!-- Written by docs/generate.py. Change the code, and run that again. -->"
_SECTIONS = {"settings": "General", "llm": "LLM"}

_SETTINGS = """\
# Settings

Pass settings as `Memory(place, settings={"worker": False})`, or set a variable: `TRIAXIS_WORKER=false`. An argument
wins over a variable. In a variable, write a dict or a set as JSON, and a dot as two underscores:
`TRIAXIS_LIMITS__MESSAGE_CHARS`."""

_COMMANDS = """\
# Command line

With `--json`, results go to standard output as JSON. Warnings and progress always go to standard error. The exit code
is 1 for a failure and 2 for a wrong argument. A command that only reads never creates a store. Commands take their
[settings](settings.md) from `TRIAXIS_*` variables."""


def pages() -> dict[Path, str]:
    """Return what each generated page should hold."""
    folder = Path(__file__).parent / "reference"
    parts = {
        "settings.md": [_SETTINGS, *_settings_sections(), *_switches_section()],
        "cli.md": [_COMMANDS, *_command_sections(typer.main.get_command(app), "triaxis")],
    }
    return {folder / name: "\n\n".join([*blocks, _NOTICE]) + "\n" for name, blocks in parts.items()}


def _settings_sections() -> Iterator[str]:
    for model in Settings.__mro__:
        if model.__module__.startswith("triaxis."):
            topic = model.__module__.rpartition(".")[2]
            yield f"## {_SECTIONS.get(topic, topic.capitalize())}"
            yield _table(["Setting", "Default", "Meaning"], _setting_rows(model))


def _setting_rows(model: type[BaseModel], prefix: str = "") -> Iterator[list[str]]:
    meanings = _field_docstrings(model)
    for name in inspect.get_annotations(model):
        default = model.model_fields[name].get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            yield from _setting_rows(type(default), f"{prefix}{name}.")
        else:
            yield [f"`{prefix}{name}`", _literal(default), meanings.get(name, "")]


def _field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Python drops the strings that follow fields, so they are read from the source."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    return {
        ast.unparse(field.target): ast.literal_eval(after.value)
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _literal(value: object) -> str:
    plain = to_jsonable_python(value)
    return f"`{plain if isinstance(plain, bool | None) else json.dumps(plain)}`"


def _switches_section() -> list[str]:
    steps = {name for name, point in plugins.registered("steps").items() if point.module.startswith("triaxis.")}
    kinds = {
        "Channels": set(CHANNELS),
        "Steps": steps,
        "Mechanisms": known_switches() - {*CHANNELS, *plugins.registered("steps")},
    }
    rows = ([kind, ", ".join(f"`{name}`" for name in sorted(names))] for kind, names in kinds.items())
    return ["## Names for `disabled`", "An unknown name is an error.", _table(["Kind", "Names"], rows)]


def _command_sections(group: Any, path: str) -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _command_sections(command, f"{path} {name}")
            continue
        context = typer.Context(command, info_name=name)
        yield f"## `{path} {name}`"
        yield inspect.cleandoc(command.help or "")
        yield f"```text\n{path} {name} {' '.join(command.collect_usage_pieces(context))}\n```"
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        if rows := [[_code(usage), meaning.replace("<", "&lt;")] for usage, meaning in records]:
            yield _table(["Argument or option", "Meaning"], rows)


def _code(text: str) -> str:
    """Markdown dialects disagree about a bar in backticks within a table, but not about an entity in HTML."""
    return f"<code>{text.replace('<', '&lt;').replace('|', '&#124;')}</code>" if "|" in text else f"`{text}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "&#124;") for cell in row] for row in (header, *rows)]
    head, *body = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([head, "|---" * len(header) + "|", *body])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

"""The command line's verbs, and its handling of errors.

Commands import Triaxis only when they run, so that `--help` answers at once.
"""

import sys

import typer

from triaxis_cli.commands import backup, demo, doctor, evaluate, forget, memories, serve, transfer, upkeep, views
from triaxis_cli.output import plain

app = typer.Typer(
    help="Long-term memory for LLM agents.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (demo, memories, views, transfer, forget, serve, upkeep, doctor, backup):
    app.add_typer(group.app)
app.add_typer(evaluate.app, name="eval")


def main() -> None:
    """Run a command. A user's mistake ends in one line on standard error and exit code 1."""
    try:
        app()
    except Exception as error:
        from triaxis import TriaxisError

        if not isinstance(error, TriaxisError | OSError):
            raise
        sys.exit(plain(f"Error: {error}"))

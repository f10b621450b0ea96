"""Playing the demo's script."""

import tomllib
from collections.abc import Callable
from datetime import timedelta
from importlib.resources import files
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import typer

from triaxis import Memory, Recall
from triaxis_cli.output import print_hits

USER = "ana"
_HITS_SHOWN = 3

Turn = Callable[[str, str, str], Recall]
"""Plays (thread, what the user says, what the assistant replies), and returns what was recalled for it."""


def play() -> None:
    """Hold the chats, reopen the store, and ask each question in a new thread."""
    script = tomllib.loads(files(__package__).joinpath("script.toml").read_text("utf-8"))
    now = script["chats"][0]["at"]
    if not find_spec("langgraph"):
        typer.echo("LangGraph is not installed (the `langgraph` extra), so this calls Memory directly.\n")
    with TemporaryDirectory() as folder:
        with Memory(folder, clock=lambda: now) as memory:
            turn = _chatbot(memory)
            for chat in script["chats"]:
                now = chat["at"]
                typer.secho(f"{now:%d %B %Y}", bold=True)
                for said, reply in chat["turns"]:
                    typer.echo(f"  Ana: {said}\n  Bot: {reply}")
                    turn(f"chat-{now:%m}", said, reply)
            memory.consolidate()

        now += timedelta(days=45)
        typer.secho(f"\n{now:%d %B %Y}: the app restarts, and each question opens a new thread.", bold=True)
        with Memory(folder, clock=lambda: now) as memory:
            turn = _chatbot(memory)
            for number, question in enumerate(script["questions"]):
                found = turn(f"question-{number}", question["ask"], "")
                _show(question["ask"], question["shows"], found)
        typer.secho("\nWhat the model's prompt received for that last question:", bold=True)
        typer.echo(found.context(max_tokens=400))


def _show(question: str, shows: str, found: Recall) -> None:
    typer.secho(f"\nAna: {question}", bold=True, fg="cyan")
    typer.secho(shows, dim=True)
    for part, reason in found.degraded.items():
        typer.secho(f"Recalled without {part}: {reason}", fg="yellow")
    if relevant := [hit for hit in found.hits if hit.relevant]:
        print_hits(relevant[:_HITS_SHOWN], explain=True)
    else:
        typer.echo("  (nothing recalled)")


def _chatbot(memory: Memory) -> Turn:
    if find_spec("langgraph"):
        from triaxis_cli.demo.graph import scripted_graph

        return scripted_graph(memory, USER)

    def turn(thread: str, said: str, reply: str) -> Recall:
        found = memory.recall(said, user_id=USER, session_id=thread)
        memory.add([said, {"role": "assistant", "content": reply}], user_id=USER, session_id=thread)
        return found

    return turn

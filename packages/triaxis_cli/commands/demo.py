"""`demo`."""

import typer

app = typer.Typer()


@app.command()
def demo() -> None:
    """Play nine months of conversation, and show what is recalled and why."""
    from triaxis_cli.demo import play

    play()

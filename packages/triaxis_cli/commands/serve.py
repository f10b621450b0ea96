"""`ui` and `mcp`."""

import os
import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from threading import Thread
from typing import Annotated
from urllib.parse import urlencode

import typer

from triaxis_cli.options import DEFAULT_STORE, AnyUser, Store, User, open_store
from triaxis_cli.output import warn

app = typer.Typer()


class _Clearance(StrEnum):
    FULL = "full"
    RESTRICTED = "restricted"


Cleared = Annotated[_Clearance, typer.Option(help="With `restricted`, personal data is hidden and nothing is written.")]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Refuse changes.")]


@app.command()
def ui(
    store: Store = DEFAULT_STORE,
    user: AnyUser = None,
    clearance: Cleared = _Clearance.FULL,
    read_only: ReadOnly = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.", show_default=False)] = 0,
    allow_host: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Another name to answer to.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Open the inspector, and serve the HTTP API behind it. The token is random, unless TRIAXIS_TOKEN is set."""
    import webbrowser

    with _server_extra():
        from triaxis_server import Grant, create_app, serving
        from triaxis_server.app import LOOPBACK

    token = os.environ.get("TRIAXIS_TOKEN") or secrets.token_urlsafe()
    grant = Grant.model_validate({"user_id": user, "clearance": clearance.value, "read_only": read_only})
    with serving.listen(host, port) as listener, open_store(store, user=user, worker=True) as memory, _until_stopped():
        name, port = serving.address_of(listener)
        service = create_app(memory, tokens={token: grant}, hosts=[*LOOPBACK, host, name, *(allow_host or ())])
        if not serving.is_private(listener):
            warn("other machines can reach this server, and it does not encrypt. Put a TLS proxy in front of it.")
        url = f"http://{name}:{port}/#{urlencode({'token': token})}"
        typer.echo(url)
        typer.echo("The inspector is at this address, which holds its token. Stop with Ctrl-C.", err=True)
        if browser:
            # A text-mode browser returns only when it is closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        serving.serve(service, listener)


@app.command()
def mcp(
    user: User, store: Store = DEFAULT_STORE, clearance: Cleared = _Clearance.FULL, read_only: ReadOnly = False
) -> None:
    """Serve one user's memory to a model, by the Model Context Protocol over standard input and output."""
    with _server_extra():
        from triaxis_server.mcp import create_mcp_server

    writes = not read_only and clearance is _Clearance.FULL
    with open_store(store, user=user, create=writes, worker=True) as memory, _until_stopped():
        create_mcp_server(memory, user_id=user, clearance=clearance.value, read_only=read_only).run("stdio")


@contextmanager
def _server_extra() -> Iterator[None]:
    from triaxis import ConfigurationError

    try:
        yield
    except ModuleNotFoundError as error:
        missing = str(error.name).partition(".")[0]
        raise ConfigurationError(f'{missing} is not installed. Run: pip install "triaxis[server]"') from error


@contextmanager
def _until_stopped() -> Iterator[None]:
    """End quietly on Ctrl-C or SIGTERM, so that the store is closed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield

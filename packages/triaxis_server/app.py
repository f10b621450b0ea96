"""Putting the service together."""

import mimetypes
import re
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from triaxis import ConfigurationError, Memory
from triaxis_server.access import Grant
from triaxis_server.failures import answer_errors, answer_malformed
from triaxis_server.gate import Gate
from triaxis_server.metrics import Metrics
from triaxis_server.routes import changing, reading, service

LOOPBACK = ("127.0.0.1", "localhost", "::1")

_PAGE = Path(__file__).with_name("page")
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{20,}")


def create_app(
    memory: Memory,
    *,
    tokens: Mapping[str, Grant],
    hosts: Collection[str] = LOOPBACK,
    max_request_bytes: int = 4_000_000,
) -> FastAPI:
    """Return the HTTP API and the inspector's page as an ASGI app.

    Args:
        memory: The open store. Closing it is left to the caller.
        tokens: What each bearer token allows. Make them with `secrets.token_urlsafe()`.
        hosts: The names, without ports, that requests may have as their Host.
        max_request_bytes: The largest body.

    Raises:
        ConfigurationError: There is no token, one is weak, or the store cannot give its clearance.
    """
    _check(memory, tokens)
    # The interactive docs load scripts from a CDN, and FastAPI's own logs quote requests.
    app = FastAPI(
        title="Triaxis",
        version=version("triaxis"),
        docs_url=None,
        redoc_url=None,
        max_body_size=max_request_bytes,
        telemetry={"logs": False},
        exception_handlers={RequestValidationError: answer_malformed},
    )
    app.state.memory, app.state.metrics = memory, Metrics()
    # The last one added is the first that a request meets.
    app.middleware("http")(answer_errors)
    app.add_middleware(Gate, tokens=tokens, hosts=[hosts] if isinstance(hosts, str) else hosts)
    app.middleware("http")(app.state.metrics.measure)

    app.include_router(service.open_router)
    for router in (service.router, reading.router, changing.router):
        # The gate checks tokens. This only puts them in the OpenAPI document.
        app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))])
    _serve_page(app)
    return app


def _check(memory: Memory, tokens: Mapping[str, Grant]) -> None:
    if not tokens:
        raise ConfigurationError("The server needs at least one token.")
    for token, grant in tokens.items():
        if not _TOKEN.fullmatch(token):
            raise ConfigurationError("A token must have at least 20 characters, all letters, digits or ._~+/=-")
        memory.reader(grant.clearance)


def _serve_page(app: FastAPI) -> None:
    # Windows's registry often gives scripts a type that browsers refuse for modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_api_route("/", lambda: FileResponse(_PAGE / "index.html"), include_in_schema=False)

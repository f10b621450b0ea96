"""What every request passes before it is routed or its body is read: its Host, its Origin and its token."""

import re
from collections.abc import Collection, Mapping
from hashlib import sha256

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from triaxis_server.access import Grant

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::\d+)?")
# The page's files hold no data, and a browser must load them before it can present a token.
_OPEN_PATH = re.compile(r"/|/health|/page/[\w/-]+\.\w+")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Refuses by default, so that a route that is added later needs a token too."""

    def __init__(self, app: ASGIApp, *, tokens: Mapping[str, Grant], hosts: Collection[str]) -> None:
        self._app = app
        # The time that it takes to look up a digest says nothing about a token.
        self._grants = {_digest(token): grant for token, grant in tokens.items()}
        self._hosts = {host.lower().strip("[]") for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not (named := _HOST.fullmatch(host)) or (named[1] or named[2]) not in self._hosts:
            return JSONResponse({"detail": "This server does not answer to that Host."}, 400)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from other origins are refused."}, 403)
        if _OPEN_PATH.fullmatch(scope["path"].removeprefix(scope.get("root_path", ""))):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or (grant := self._grants.get(_digest(token.strip()))) is None:
            detail = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        scope.setdefault("state", {})["grant"] = grant
        return None


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()

"""Turning errors into responses. Each has one sentence in `detail`, and none quotes what was sent or remembered."""

import logging
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from triaxis import ClearanceError, EmbedderError, InvalidInputError, NotFoundError, StorageError, TriaxisError

_STATUSES = {ClearanceError: 403, NotFoundError: 404, InvalidInputError: 422, StorageError: 503, EmbedderError: 503}

_log = logging.getLogger("triaxis.server")


async def answer_errors(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """Answer whatever a route raises."""
    try:
        return await call_next(request)
    except TriaxisError as error:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        return JSONResponse({"detail": str(error)}, status)
    except Exception as error:
        # Another library's message may quote a memory, so only its type is logged.
        _log.error("%s %r failed: %s", request.method, request.url.path, type(error).__name__)
        return JSONResponse({"detail": f"The server failed with {type(error).__name__}."}, 500)


async def answer_malformed(_: Request, error: RequestValidationError) -> Response:
    """Name the first field that is wrong."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"])).encode(errors="replace").decode()
    return JSONResponse({"detail": f"{place}: {problem['msg']}"}, 422)

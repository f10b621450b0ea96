"""The service itself: its health, its figures, and whom a token reaches."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel

from triaxis import Clearance
from triaxis_server.access import Granted, Store

open_router = APIRouter(tags=["service"])
router = APIRouter(tags=["service"])


class Session(BaseModel):
    """What a token allows."""

    users: list[str]
    """The first of the users whom it reaches."""
    more_users: bool
    clearance: Clearance
    writes: bool


@open_router.get("/health")
async def health() -> dict[str, str]:
    """Say that the server is up, and nothing else."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
async def metrics(request: Request, grant: Granted) -> Response:
    """Return request counts and latencies in Prometheus's format."""
    if grant.user_id is not None:
        raise HTTPException(403, "The metrics cover all users, and this token is for one.")
    response: Response = request.app.state.metrics.exposition()
    return response


@router.get("/api/session")
def session(grant: Granted, memory: Store, limit: Annotated[int, Query(ge=1)] = 1000) -> Session:
    """Say what the token allows, and list its users."""
    users = memory.users() if grant.user_id is None else [grant.user_id]
    return Session(users=users[:limit], more_users=len(users) > limit, clearance=grant.clearance, writes=grant.writes)

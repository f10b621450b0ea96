"""What a token allows, and the only ways in which a route reaches the store."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel

from triaxis import Clearance, Memory, Reader
from triaxis.front.inspection import Inspector


class Grant(BaseModel, frozen=True, extra="forbid"):
    """What the holder of a token may do."""

    user_id: str | None = None
    """The one user whom it reaches. With `None`, it reaches all."""
    clearance: Clearance = Clearance.FULL
    read_only: bool = False

    @property
    def writes(self) -> bool:
        """Whether it may change memories. A restricted one may not: what a write returns is not anonymised."""
        return not self.read_only and self.clearance is Clearance.FULL


@dataclass(frozen=True)
class Access:
    """One request's reach into one user's memory."""

    user_id: str
    _grant: Grant
    _memory: Memory

    @property
    def reader(self) -> Reader:
        """The store's reading methods, at the token's clearance."""
        return self._memory.reader(self._grant.clearance)

    @property
    def inspector(self) -> Inspector:
        """The user's views, at the token's clearance."""
        return Inspector(self._memory, user_id=self.user_id, clearance=self._grant.clearance)

    @property
    def writer(self) -> Memory:
        """The store itself, if the token may write."""
        if not self._grant.writes:
            raise HTTPException(403, "This token can only read.")
        return self._memory


async def _grant(request: Request) -> Grant:
    grant: Grant = request.state.grant
    return grant


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


Granted = Annotated[Grant, Depends(_grant)]
Store = Annotated[Memory, Depends(_memory)]


async def _access(
    grant: Granted,
    memory: Store,
    user_id: Annotated[str | None, Query(description="Whose memory. By default, the token's user's.")] = None,
) -> Access:
    if (user := grant.user_id if user_id is None else user_id) is None:
        raise HTTPException(422, "user_id is needed, because this token is for all users.")
    if grant.user_id not in (None, user):
        raise HTTPException(403, "This token is for another user.")
    return Access(user, grant, memory)


Allowed = Annotated[Access, Depends(_access)]

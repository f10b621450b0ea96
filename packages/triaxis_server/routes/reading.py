"""The routes that a read-only token may use."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from triaxis import AuditRecord, Calibration, Conflict, Page, Prediction, Recall, Record, Stats, Timeline
from triaxis.graph.result import Subgraph
from triaxis.model.inspection import FactPage, MappedDomain, Mentioned, Queue
from triaxis_server.access import Allowed, Store
from triaxis_server.routes.bodies import FactsBody, ListBody, RecallBody, SubgraphBody, TimelineBody
from triaxis_server.timings import timed

router = APIRouter(prefix="/api", tags=["reading"])


class Explained(BaseModel):
    """A recall, what a model would be given, and where the time went."""

    recall: Recall
    context: str
    milliseconds: dict[str, float]
    """By channel, beside `embed` and the whole `recall`. Empty unless the process records spans."""


@router.post("/recall")
def recall(body: RecallBody, access: Allowed) -> Explained:
    """Find the memories that bear on a query."""
    options = {name: value for name, value in body if name != "max_tokens"}
    with timed() as milliseconds:
        found = access.reader.recall(**options, user_id=access.user_id)
    return Explained(recall=found, context=found.context(max_tokens=body.max_tokens), milliseconds=milliseconds)


@router.post("/list", response_model=Page)
def list_memories(body: ListBody, access: Allowed) -> Any:
    """Return a page of memories, the last stored first."""
    return access.reader.list(**dict(body), user_id=access.user_id)


@router.post("/facts")
def facts(body: FactsBody, access: Allowed) -> FactPage:
    """Return a page of facts and inferences, each with what it replaced and what replaced it."""
    return access.inspector.facts(**dict(body))


@router.get("/sources")
def sources(memory_id: str, access: Allowed, limit: int = 20) -> list[Record]:
    """Return the messages behind a memory, a fact or a prediction."""
    return access.inspector.sources(memory_id, limit=limit)


@router.get("/conflicts")
def conflicts(access: Allowed) -> list[Conflict]:
    """Return the pairs of facts that cannot both be right."""
    return access.inspector.conflicts()


@router.post("/subgraph", response_model=Subgraph)
def subgraph(body: SubgraphBody, access: Allowed) -> Any:
    """Return the relations around the entities that a query names."""
    return access.reader.subgraph(**dict(body), user_id=access.user_id)


@router.post("/timeline", response_model=Timeline)
def timeline(body: TimelineBody, access: Allowed) -> Any:
    """Return the latest memories that mention an entity."""
    return access.reader.timeline(**dict(body), user_id=access.user_id)


@router.get("/mentioned")
def mentioned(access: Allowed, limit: int = 30) -> list[Mentioned]:
    """Return the entities that the latest memories mention most."""
    return access.inspector.mentioned(limit=limit)


@router.get("/domains")
def domains(access: Allowed) -> list[MappedDomain]:
    """Return the domains, with their places on a map."""
    return access.inspector.domain_map()


@router.get("/members")
def members(domain: str, access: Allowed, limit: int = 10) -> list[Record]:
    """Return a domain's most typical memories."""
    return access.inspector.members(domain, limit=limit)


@router.get("/predictions")
def predictions(access: Allowed) -> list[Prediction]:
    """Return the predictions in force."""
    return access.inspector.predictions()


@router.get("/calibration", response_model=Calibration)
def calibration(access: Allowed) -> Any:
    """Return how the predictions have fared."""
    return access.reader.calibration(user_id=access.user_id)


@router.get("/audit", response_model=list[AuditRecord])
def audit(access: Allowed, action: str | None = None, limit: int = 100) -> Any:
    """Return what was done to the memories, newest first."""
    return access.reader.audit(user_id=access.user_id, action=action, limit=limit)


@router.get("/queue")
def queue(access: Allowed) -> Queue:
    """Return the background work that is left."""
    return access.inspector.queue()


@router.get("/stats")
def stats(access: Allowed, memory: Store) -> Stats:
    """Count the user's sessions, messages and memories."""
    return memory.stats(user_id=access.user_id)

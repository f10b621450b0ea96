"""The routes that need a token that may write."""

from fastapi import APIRouter

from triaxis import Added, Consolidation, Fact, Feedback, Receipt
from triaxis_server.access import Allowed
from triaxis_server.routes.bodies import (
    AddBody,
    CorrectBody,
    FactBody,
    FeedbackBody,
    ForgetBody,
    OutcomeBody,
    ResolveBody,
)

router = APIRouter(prefix="/api", tags=["changing"])


@router.post("/add")
def add(body: AddBody, access: Allowed) -> Added:
    """Store messages."""
    return access.writer.add(**dict(body), user_id=access.user_id)


@router.post("/correct")
def correct(body: CorrectBody, access: Allowed) -> Fact:
    """Replace a fact with the user's own words, or just the right value."""
    return access.writer.correct(**dict(body), user_id=access.user_id)


@router.post("/confirm")
def confirm(body: FactBody, access: Allowed) -> Fact:
    """Record that the user agrees with an inference."""
    return access.writer.confirm(body.fact_id, user_id=access.user_id)


@router.post("/retract", status_code=204)
def retract(body: FactBody, access: Allowed) -> None:
    """Record that a fact was never true."""
    access.writer.retract(body.fact_id, user_id=access.user_id)


@router.post("/resolve")
def resolve(body: ResolveBody, access: Allowed) -> Fact:
    """Settle a conflict in favour of one of its facts."""
    return access.writer.resolve(**dict(body), user_id=access.user_id)


@router.post("/feedback")
def feedback(body: FeedbackBody, access: Allowed) -> Feedback:
    """Say how a recall turned out."""
    return access.writer.feedback(**dict(body), user_id=access.user_id)


@router.post("/report_outcome", status_code=204)
def report_outcome(body: OutcomeBody, access: Allowed) -> None:
    """Record whether a prediction came true."""
    access.writer.report_outcome(**dict(body), user_id=access.user_id)


@router.post("/forget")
def forget(body: ForgetBody, access: Allowed) -> Receipt:
    """Erase messages, and all that came from them, for good. Preview it with `dry_run`."""
    return access.writer.forget(**dict(body), user_id=access.user_id)


@router.post("/consolidate")
def consolidate(access: Allowed) -> Consolidation:
    """Run the user's background work to its end."""
    return access.writer.consolidate(user_id=access.user_id)

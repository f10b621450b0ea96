"""Deciding which drafts are new, which revise a message, and which the archive already has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from triaxis.ledger.archive import Archived, held_by_anyone, latest_revisions, said_by_others, session_messages
from triaxis.model.axes import Role
from triaxis.model.reports import Skipped
from triaxis.write.align import align
from triaxis.write.drafts import Draft

# Shorter ids, such as "1" or "msg-12", recur by chance in unrelated conversations.
_UNIQUE_ID_CHARS = 20


@dataclass
class Plan:
    """What a write will do."""

    store: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    revises: dict[tuple[str, str], int] = field(default_factory=dict)
    """The number of the archived message that each (session, id) would supersede."""
    abandoned: list[int] = field(default_factory=list)
    """Messages on a branch that the conversation has left."""
    resumed: list[int] = field(default_factory=list)
    """Messages on the branch that it is on."""
    from_history: bool = False

    def skip_duplicate(self, draft: Draft, message_id: str | None) -> None:
        """Leave out a draft that the archive already has."""
        self.skipped.append(Skipped(index=draft.index, message_id=message_id, reason="duplicate"))


def plan_messages(connection: Connection, owner: int, drafts: Sequence[Draft]) -> Plan:
    """Plan a write in which a message is identified by its session and id. Without an id it is always new."""
    plan = Plan()
    drafts = _drop_empty(plan, drafts)
    known = latest_revisions(connection, owner, list({draft.id for draft in drafts if draft.id}))
    plan.revises = {key: message.number for key, message in known.items()}
    # Sending a batch again changes nothing, even if the batch revises its own messages.
    last = {(draft.session, draft.id): draft.digest for draft in drafts}
    settled = {key for key, message in known.items() if last.get(key) == message.digest}
    current = {key: message.digest for key, message in known.items()}
    for draft in drafts:
        key = (draft.session, draft.id or "")
        if draft.id and (key in settled or current.get(key) == draft.digest):
            plan.skip_duplicate(draft, draft.id)
        else:
            current[key] = draft.digest
            plan.store.append(draft)
    return plan


def plan_history(connection: Connection, owner: int, drafts: Sequence[Draft], *, session: str) -> Plan:
    """Plan a write of a session's history, most of which the archive may already have."""
    plan = Plan(from_history=True)
    drafts = _drop_empty(plan, drafts)
    archive = session_messages(connection, owner, session)
    matches = align([(draft.id, draft.digest) for draft in drafts], [(old.id, old.digest) for old in archive])
    elsewhere = _stored_elsewhere(connection, owner, session, drafts, matches)
    for index, draft in enumerate(drafts):
        old = archive[matches[index]] if index in matches else None
        if index in elsewhere or (old and old.digest == draft.digest):
            plan.skip_duplicate(draft, old.id if old else draft.id)
            continue
        plan.store.append(draft)
        if old:
            plan.revises[session, old.id] = old.number
    _follow_branch(plan, drafts, archive, matches)
    return plan


def _drop_empty(plan: Plan, drafts: Sequence[Draft]) -> list[Draft]:
    empty = [draft for draft in drafts if not draft.text.strip()]
    plan.skipped += [Skipped(index=draft.index, message_id=draft.id, reason="empty") for draft in empty]
    return [draft for draft in drafts if draft.text.strip()]


def _stored_elsewhere(
    connection: Connection, owner: int, session: str, drafts: Sequence[Draft], matches: dict[int, int]
) -> set[int]:
    """Find messages that came with a copied thread, or one that another user began. They keep their first owner."""
    new = {index: draft for index, draft in enumerate(drafts) if index not in matches}
    ids = [draft.id for draft in new.values() if draft.id and len(draft.id) >= _UNIQUE_ID_CHARS]
    held = held_by_anyone(connection, ids)
    # The present turn is this user's own, even if someone else once said the same.
    turn = max((index for index, draft in enumerate(drafts) if draft.role is Role.USER), default=0)
    said = said_by_others(connection, owner, session, [draft.digest for index, draft in new.items() if index < turn])
    return {
        index
        for index, draft in new.items()
        if (draft.id, draft.digest) in held or (index < turn and draft.digest in said)
    }


def _follow_branch(plan: Plan, drafts: Sequence[Draft], archive: Sequence[Archived], matches: dict[int, int]) -> None:
    same_ids = [archive[place] for index, place in matches.items() if drafts[index].id == archive[place].id]
    # A single equal message may be chance: a new conversation that also opens with "hi".
    is_same_conversation = bool(same_ids) or len(matches) > 1
    if is_same_conversation and plan.store and plan.store[-1].index > drafts[max(matches)].index:
        plan.abandoned = [old.number for old in archive[max(matches.values()) + 1 :] if old.from_history]
        plan.resumed = [archive[place].number for place in matches.values()]

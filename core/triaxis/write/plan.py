"""Deciding which drafts are new, which revise a message, and which the archive already has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sqlalchemy import Connection

from triaxis.ledger.archive import (
    UNIQUE_ID_CHARS,
    Archived,
    held_by_anyone,
    latest_revisions,
    said_by_others,
    session_messages,
)
from triaxis.ledger.memories import superseded_in_session
from triaxis.ledger.tombstones import session_tombstones, tombstones_with_ids
from triaxis.model.axes import Role
from triaxis.model.reports import Skipped
from triaxis.write.align import align
from triaxis.write.drafts import Draft
from triaxis.write.erased import Erased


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
    erased: list[int] = field(default_factory=list)
    """The places of drafts that the archive once had."""
    from_history: bool = False

    def skip_duplicate(self, draft: Draft, message_id: str | None) -> None:
        """Leave out a draft that the archive already has."""
        self.skipped.append(Skipped(index=draft.index, message_id=message_id, reason="duplicate"))


def plan_messages(connection: Connection, owner: int, drafts: Sequence[Draft], *, present: int) -> Plan:
    """Plan a write in which a message is identified by its session and id. Without an id it is always new."""
    plan = Plan()
    drafts = _drop_empty(plan, drafts)
    known = latest_revisions(connection, owner, list({draft.id for draft in drafts if draft.id}))
    plan.revises = {key: message.number for key, message in known.items()}
    # A message that has expired is stored anew, or the caller would be told that we have what cannot be recalled.
    lasting = {key: old.digest for key, old in known.items() if old.expires is None or old.expires > present}
    _store_changed(plan, drafts, lasting)
    return plan


def plan_history(connection: Connection, owner: int, drafts: Sequence[Draft], *, session: str) -> Plan:
    """Plan a write of a session's history, most of which the archive may already have."""
    plan = Plan(from_history=True)
    drafts = _drop_empty(plan, drafts)
    live = session_messages(connection, owner, session)
    erased = Erased(session_tombstones(connection, owner, session))
    archive = erased.restore_places(live, drafts, session)
    left = {message for message, _ in superseded_in_session(connection, owner, session)}
    matches = _match(drafts, archive, left, erased)
    copied = tombstones_with_ids(connection, owner, _unique_ids(drafts, matches))
    gone = erased.among(drafts, {index: archive[place] for index, place in matches.items()}, copied)
    elsewhere = _stored_elsewhere(connection, owner, session, drafts, matches)
    undecided = []
    for index, draft in enumerate(drafts):
        if index in gone:
            plan.erased.append(draft.index)
        elif index in elsewhere:
            plan.skip_duplicate(draft, draft.id)
        elif index in matches and archive[matches[index]].id != draft.id:
            plan.skip_duplicate(draft, archive[matches[index]].id)
        else:
            undecided.append(draft)
    plan.revises = {(session, old.id): old.number for old in live}
    _store_changed(plan, undecided, {(session, old.id): old.digest for old in live})
    _follow_branch(plan, drafts, archive, matches, left)
    return plan


def _store_changed(plan: Plan, drafts: Sequence[Draft], digests: dict[tuple[str, str], bytes]) -> None:
    """Store the drafts whose (session, id) does not already have their content."""
    # Sending a batch again changes nothing, even if the batch revises its own messages.
    last = {(draft.session, draft.id): draft.digest for draft in drafts}
    settled = {key for key, digest in digests.items() if last.get(key) == digest}
    current = dict(digests)
    for draft in drafts:
        key = (draft.session, draft.id or "")
        if draft.id and (key in settled or current.get(key) == draft.digest):
            plan.skip_duplicate(draft, draft.id)
        else:
            current[key] = draft.digest
            plan.store.append(draft)


def _match(drafts: Sequence[Draft], archive: Sequence[Archived], left: set[int], erased: Erased) -> dict[int, int]:
    """Align with the present branch if the history reaches its end, so that new turns never pass for abandoned ones."""
    history = [(draft.id, erased.content(draft.digest)) for draft in drafts]
    turns = [(old.id, erased.content(old.digest)) for old in archive]
    ids = {draft.id for draft in drafts}
    branch = [place for place, old in enumerate(archive) if old.number not in left or old.id in ids]
    matches = align(history, [turns[place] for place in branch])
    if len(branch) == len(archive) or len(branch) - 1 in matches.values():
        return {index: branch[which] for index, which in matches.items()}
    return align(history, turns)


def _drop_empty(plan: Plan, drafts: Sequence[Draft]) -> list[Draft]:
    empty = [draft for draft in drafts if not draft.text.strip()]
    plan.skipped += [Skipped(index=draft.index, message_id=draft.id, reason="empty") for draft in empty]
    return [draft for draft in drafts if draft.text.strip()]


def _unique_ids(drafts: Sequence[Draft], matches: dict[int, int]) -> list[str]:
    ids = (draft.id for index, draft in enumerate(drafts) if index not in matches)
    return [message_id for message_id in ids if message_id and len(message_id) >= UNIQUE_ID_CHARS]


def _stored_elsewhere(
    connection: Connection, owner: int, session: str, drafts: Sequence[Draft], matches: dict[int, int]
) -> set[int]:
    """Find messages that came with a copied thread, or one that another user began. They keep their first owner."""
    new = {index: draft for index, draft in enumerate(drafts) if index not in matches}
    held = held_by_anyone(connection, _unique_ids(drafts, matches))
    # The present turn is this user's own, even if someone else once said the same.
    turn = max((index for index, draft in enumerate(drafts) if draft.role is Role.USER), default=0)
    said = said_by_others(connection, owner, session, [draft.digest for index, draft in new.items() if index < turn])
    # Users who merely share a session id, such as "default", also share the odd "thanks".
    earlier = [draft.digest in said for index, draft in new.items() if index < turn and draft.role is Role.USER]
    if earlier and 2 * sum(earlier) <= len(earlier):
        said = set()
    return {
        index
        for index, draft in new.items()
        if (draft.id, draft.digest) in held or (index < turn and draft.digest in said)
    }


def _follow_branch(
    plan: Plan, drafts: Sequence[Draft], archive: Sequence[Archived], matches: dict[int, int], left: set[int]
) -> None:
    same_ids = [archive[place] for index, place in matches.items() if drafts[index].id == archive[place].id]
    # A single equal message may be chance: a new conversation that also opens with "hi".
    is_same_conversation = bool(same_ids) or len(matches) > 1
    if not (is_same_conversation and plan.store and plan.store[-1].index > drafts[max(matches)].index):
        return
    places = sorted(place for index, place in matches.items() if drafts[index].role is not Role.SYSTEM)
    # A gap is usually trimming, but one that ends in a turn which was left holds the branch that replaced it.
    gaps = [archive[start + 1 : end] for start, end in pairwise(places) if archive[end].number in left]
    gaps.append(archive[max(matches.values()) + 1 :])
    plan.abandoned = [old.number for gap in gaps for old in gap if old.from_history]
    plan.resumed = [archive[place].number for place in matches.values() if archive[place].number in left]

"""Carrying out a plan: the archive, the episodes and the queued work, in one transaction."""

from triaxis.ledger.memories import next_position, passages_of, superseded_in_session
from triaxis.ledger.rows import PASSAGE, MemoryRow, MessageRow, Relation, new_id, origin_of
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin, Role
from triaxis.model.reports import Stored
from triaxis.model.times import offset_seconds, to_micros
from triaxis.write.drafts import Draft
from triaxis.write.plan import Plan


def commit(writer: Writer, plan: Plan, recorded_at: int) -> list[Stored]:
    """Write a plan's messages, and supersede what they replace."""
    if plan.resumed:
        _revive(writer, plan.store[-1].session, set(plan.resumed))
    ended = dict.fromkeys(plan.abandoned, recorded_at)
    latest = dict(plan.revises)
    sessions = {draft.session for draft in plan.store}
    positions = {session: next_position(writer.connection, writer.owner, session) for session in sessions}
    stored = []
    for draft in plan.store:
        message = _message_row(draft, writer.next_number(), recorded_at, from_history=plan.from_history)
        writer.archive(message)
        memory_ids = _add_passages(writer, draft, message, positions[draft.session])
        positions[draft.session] += len(memory_ids)
        if previous := latest.get((message.session, message.id)):
            writer.link(message.number, Relation.SUPERSEDES, previous)
            ended[previous] = message.at
        latest[message.session, message.id] = message.number
        stored.append(
            Stored(
                message_id=message.id, session_id=draft.session or None, memory_ids=memory_ids, revised=bool(previous)
            )
        )
    if ended:
        writer.flush()
        passages = passages_of(writer.connection, writer.owner, list(ended))
        writer.update({passage: {"valid_to": ended[message]} for message, passage, old in passages if not old})
    return stored


def _message_row(draft: Draft, number: int, recorded_at: int, *, from_history: bool) -> MessageRow:
    return MessageRow(
        number=number,
        id=draft.id or new_id(),
        session=draft.session,
        agent=draft.agent,
        role=draft.role,
        speaker=draft.speaker,
        digest=draft.digest,
        from_history=from_history,
        at=to_micros(draft.at),
        utc_offset=offset_seconds(draft.at),
        recorded_at=recorded_at,
        expires=draft.expires,
        metadata=draft.metadata,
        text=draft.text,
    )


def _add_passages(writer: Writer, draft: Draft, message: MessageRow, first_position: int) -> list[str]:
    origin = origin_of(draft.role)
    ids = [new_id() for _ in draft.passages]
    for offset, (memory_id, analysis) in enumerate(zip(ids, draft.passages, strict=True)):
        passage = MemoryRow(
            number=writer.next_number(),
            id=memory_id,
            kind=PASSAGE,
            layer=Layer.SEMANTIC if draft.role is Role.DOCUMENT else Layer.EPISODIC,
            origin=origin,
            depth=int(origin is Origin.DERIVED),
            position=first_position + offset,
            **message.scope(),
            **analysis._asdict(),
        )
        writer.add(passage, sources=[message.number])
    return ids


def _revive(writer: Writer, session: str, messages: set[int]) -> None:
    superseded = superseded_in_session(writer.connection, writer.owner, session)
    writer.update({passage: {"valid_to": None} for message, passage in superseded if message in messages})

"""Notes that another tool's model wrote about a user. They become inferences, never the user's word."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from triaxis.facts import read_statements
from triaxis.facts.statements import SLOTS, Slot, Statement
from triaxis.knowledge.settling import NewClaim, new_claim, settle
from triaxis.language.tables import tables
from triaxis.ledger import facts as ledger
from triaxis.ledger.rows import MemoryRow, MessageRow
from triaxis.ledger.transfer import last_messages, pinned_inferences
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin, Role
from triaxis.model.reports import Stored
from triaxis.model.times import from_micros
from triaxis.strength.appraisal import appraise
from triaxis.strength.kinds import PAINFUL_VALENCE
from triaxis.write.analysis import analyse
from triaxis.write.commit import commit
from triaxis.write.plan import Plan

LONGEST_NOTE = 10_000
MOST_IN_PROFILE = 12

_LONGEST_IN_PROFILE = 300
_SAFETY = (Slot.ALLERGY, Slot.DIET)


def read_note(text: str) -> Statement:
    """Return the most important thing that a note says, so that the user's own words can supersede it."""
    for spoken in _in_first_person(text.strip()):
        if statements := [each for each in read_statements(spoken) if each.slot is not Slot.OTHER]:
            return replace(max(statements, key=lambda each: SLOTS[each.slot].importance), clause=text)
    return Statement(clause=text, slot=Slot.OTHER, value=text)


def _in_first_person(text: str) -> Iterator[str]:
    for table in tables("transfer").values():
        rest = re.sub(table["subject"], "", text, flags=re.IGNORECASE)
        for pattern, replacement in table["rewrites"]:
            spoken, found = re.subn(pattern, replacement, rest[:1].lower() + rest[1:], count=1)
            if found:
                yield spoken


def store_notes(writer: Writer, plan: Plan, statements: Mapping[int, Statement], present: int) -> list[Stored]:
    """Archive a plan's notes and make an inference of each. `statements` are by the drafts' places."""
    for draft in plan.store:
        draft.passages = []  # the inference is its only memory
    stored = commit(writer, plan, present)
    writer.flush()
    connection, owner = writer.connection, writer.owner
    messages = last_messages(connection, owner, len(stored))
    new = [_inference(statements[draft.index], message) for draft, message in zip(plan.store, messages, strict=True)]
    settle(writer, new)
    writer.flush()

    latest, ended = dict(plan.revises), {}
    for message in messages:
        if previous := latest.get((message.session, message.id)):
            ended[previous] = message.at
        latest[message.session, message.id] = message.number
    revised = ledger.claims_in(connection, owner, list(ended))
    settle(writer, changed=[claim._replace(withdrawn_at=ended[claim.passage]) for claim in revised])
    writer.flush()

    _pin(writer, [message.number for message in messages], present)
    return [
        each.model_copy(update={"memory_ids": [made.claim.memory.id]}) for each, made in zip(stored, new, strict=True)
    ]


def _inference(statement: Statement, message: MessageRow) -> NewClaim:
    # With no passage between them, the claim rests on its message. Its role says whom it is about.
    source = MemoryRow(
        number=message.number,
        id=message.id,
        kind="",
        layer=Layer.ARCHIVAL,
        origin=Origin.DERIVED,
        **message._replace(role=Role.USER).scope(),
        **analyse("", from_micros(message.at))._asdict(),
    )
    return new_claim(statement, source, message.number, inferred=True)


def _pin(writer: Writer, messages: list[int], present: int) -> None:
    """Keep the most important notes in the profile. What hurts is not volunteered, unless safety needs it."""
    connection, owner = writer.connection, writer.owner
    before = pinned_inferences(connection, owner)
    fit = [
        claim
        for claim in ledger.read_claims(connection, owner, list(before)) + ledger.claims_in(connection, owner, messages)
        if claim.holds(present, None) and claim.verdict.fact == claim.number
        if len((note := claim.memory).text) <= _LONGEST_IN_PROFILE and (note.expires is None or note.expires > present)
        if claim.statement.slot in _SAFETY or appraise(note.text, note.traits, note.role).valence > PAINFUL_VALENCE
    ]
    fit.sort(key=lambda claim: (SLOTS[claim.statement.slot].importance, claim.position))
    after = {claim.number for claim in fit[-MOST_IN_PROFILE:]}
    writer.update({number: {"pinned": number in after} for number in before ^ after})

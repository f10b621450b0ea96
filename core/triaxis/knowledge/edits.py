"""What users decide about their facts by a call, and what apps write into core blocks.

Each such act is archived as a message, so it has provenance and can be erased like anything else.
"""

from dataclasses import replace
from datetime import datetime

import orjson
from sqlalchemy import Connection

from triaxis.errors import LimitError, NotFoundError
from triaxis.facts import SLOTS, Statement, read_statements
from triaxis.knowledge.settling import new_claim, settle
from triaxis.knowledge.views import as_fact, grouped
from triaxis.ledger import facts as ledger
from triaxis.ledger.claims import BLOCK, Claim
from triaxis.ledger.memories import find_memory, read_sources
from triaxis.ledger.profile import last_message, read_blocks
from triaxis.ledger.rows import MemoryRow, Relation, new_id, origin_of, read_json
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Layer, Origin, Role
from triaxis.model.facts import Fact
from triaxis.model.times import NEVER, from_micros, to_micros
from triaxis.write.analysis import analyse
from triaxis.write.commit import commit
from triaxis.write.drafts import Draft
from triaxis.write.plan import plan_messages

MOST_BLOCKS = 16


def find_fact(connection: Connection, owner: int, fact_id: str, present: int) -> list[Claim]:
    """Return the claims of the fact that has this id, the one with the id first."""
    memory = find_memory(connection, owner, fact_id)
    named = ledger.read_claims(connection, owner, [memory.number]) if memory else []
    if not named or (memory and memory.expires is not None and memory.expires <= present):
        raise NotFoundError(f"The user has no fact with the id {fact_id[:60]!r}.")
    return named + [
        claim for claim in ledger.claims_of(connection, owner, [named[0].verdict.fact]) if claim != named[0]
    ]


def corrections(old: Statement, text: str) -> list[Statement]:
    """Read a correction. One that the rules make nothing of, such as a bare name, is the old slot's new value."""
    bare = Statement(clause=text, subject=old.subject, slot=old.slot, value=text, topic=old.topic)
    return [replace(statement, change=True) for statement in read_statements(text) or [bare]]


def reaffirmed(old: Statement, text: str) -> list[Statement]:
    """Read the user's "yes, that one" as a statement that settles its slot."""
    return [replace(old, clause=text, change=SLOTS[old.slot].single)]


def state(writer: Writer, draft: Draft, statements: list[Statement], *, overrules: Claim, now: datetime) -> Fact:
    """Archive the user's decision, store what it states, and return the first fact of it."""
    connection, owner = writer.connection, writer.owner
    # It must come after the fact that it overrules, even if that was dated in the future.
    draft.at = max(draft.at, from_micros(overrules.memory.at))
    passage = find_memory(connection, owner, _archive(writer, draft, now)[0])
    assert passage, "it was written in this transaction"
    message = last_message(connection, owner).number
    settle(writer, [new_claim(statement, passage, message, overrules=overrules.identity) for statement in statements])
    writer.flush()
    first = min(ledger.claims_in(connection, owner, [passage.number]), key=lambda claim: claim.number)
    claims = ledger.claims_of(connection, owner, [first.verdict.fact])
    (fact,) = grouped(claim for claim in claims if (claim.memory.expires or NEVER) > to_micros(now))
    sources = read_sources(connection, owner, [claim.number for claim in fact])
    return as_fact(fact, sources.__getitem__, to_micros(now))


def dismiss(writer: Writer, fact: list[Claim]) -> None:
    """Record that a fact was never true. What it had superseded holds again."""
    settle(writer, changed=[claim._replace(dismissed=True) for claim in fact])


def write_block(writer: Writer, name: str, draft: Draft, *, by_agent: bool, now: datetime) -> MemoryRow:
    """Store a new version of a core block. The draft is a system message, which makes no passage."""
    blocks = _blocks(writer)
    if (old := blocks.get(name)) and (old.text, old.agent, old.depth) == (draft.text, draft.agent, by_agent):
        return old
    if old is None and len(blocks) >= MOST_BLOCKS:
        raise LimitError(f"A user has at most {MOST_BLOCKS} core blocks.")
    _archive(writer, draft, now)
    message = last_message(writer.connection, writer.owner)
    role = Role.ASSISTANT if by_agent else Role.DOCUMENT
    block = MemoryRow(
        number=writer.next_number(),
        id=new_id(),
        kind=BLOCK,
        layer=Layer.SEMANTIC,
        origin=origin_of(role),
        depth=int(origin_of(role) is Origin.DERIVED),
        importance=1.0,
        pinned=True,
        details=orjson.dumps({"name": name}).decode(),
        **message._replace(role=role).scope(),
        **analyse(message.text, now)._asdict(),
    )
    end_block(writer, name, now)
    writer.add(block, sources=[message.number])
    if old:
        writer.link(block.number, Relation.SUPERSEDES, old.number)
    return block


def end_block(writer: Writer, name: str, now: datetime) -> bool:
    """Take a core block out of the profile, and say whether there was one."""
    if old := _blocks(writer).get(name):
        writer.update({old.number: {"valid_to": to_micros(now), "pinned": False}})
    return old is not None


def _blocks(writer: Writer) -> dict[str, MemoryRow]:
    return {read_json(block.details)["name"]: block for block in read_blocks(writer.connection, writer.owner)}


def _archive(writer: Writer, draft: Draft, now: datetime) -> list[str]:
    plan = plan_messages(writer.connection, writer.owner, drafts=[draft], present=to_micros(now))
    (stored,) = commit(writer, plan, to_micros(now))
    writer.flush()
    return stored.memory_ids

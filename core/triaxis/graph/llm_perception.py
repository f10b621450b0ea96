"""Reading memories with an LLM. What it finds is added to what the rules found, if the text bears it out."""

from collections import Counter
from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from triaxis.errors import LlmError
from triaxis.graph.entities import CONCEPT, Thing, speaker_named
from triaxis.graph.lexicon import key_of, lexicon_for, vocabulary
from triaxis.graph.perception import Reading
from triaxis.graph.relations import Triple
from triaxis.graph.store import SAME_AS
from triaxis.language.terms import fold
from triaxis.ledger.rows import MemoryRow
from triaxis.llm import Llm
from triaxis.settings import Settings

MESSAGES_PER_CALL = 16

_SPEAKER = "I"
_LONGEST_NAME = 80
_INSTRUCTIONS = f"""\
For each message, list the entities that it names and the relations that it asserts between them, and give its intent
and its sentiment from -1 to 1. Copy each entity's name exactly from the message, in its language. Use only the given
types, predicates and intents. Write "{_SPEAKER}" for the speaker. Relate a nickname or a description to the name
that it stands for with "{SAME_AS}". With each relation, quote the clause that asserts it. Leave out what is asked,
denied, supposed or quoted from others."""


class _Entity(BaseModel):
    name: str
    type: str
    confidence: float = Field(default=0.8, ge=0, le=1)


class _Relation(BaseModel):
    subject: str
    predicate: str
    object: str
    quote: str
    confidence: float = Field(default=0.8, ge=0, le=1)


class _Message(BaseModel):
    index: int
    entities: list[_Entity] = []
    relations: list[_Relation] = []
    intent: str = ""
    sentiment: float | None = Field(default=None, ge=-1, le=1)


class _Reply(BaseModel):
    messages: list[_Message]


Draft = tuple[MemoryRow, Reading, Callable[[str], bool]]
"""A memory, what the rules read in it, and whether a clause is the speaker's own words."""


def improve(drafts: Sequence[Draft], llm: Llm, settings: Settings, counts: Counter[str]) -> None:
    """Add to the readings of some users' messages. If the LLM fails, they stay as the rules left them."""
    allowed = {
        "types": [*vocabulary("types"), CONCEPT, *settings.entity_types],
        "predicates": [*vocabulary("relations"), SAME_AS, *settings.relation_types],
        "intents": [*vocabulary("intents"), "statement"],
    }
    messages = [{"index": index, "text": memory.text} for index, (memory, _, _) in enumerate(drafts)]
    try:
        reply = llm.ask("perceive", _INSTRUCTIONS, {**allowed, "messages": messages}, _Reply, counts)
    except LlmError:
        counts["read_by_rules_alone"] += len(drafts)
        return
    for said in reply.messages:
        if 0 <= said.index < len(drafts):
            counts["rejected"] += _merge(said, drafts[said.index], allowed)


def _merge(said: _Message, draft: Draft, allowed: dict[str, list[str]]) -> int:
    """Take in what is grounded, and return how much was not."""
    memory, reading, is_own = draft
    text = fold(memory.text)
    things = {
        name: Thing(key_of(name), name, entity.type if entity.type in allowed["types"] else CONCEPT, entity.confidence)
        for entity in said.entities
        if 0 < len(name := entity.name.strip()) <= _LONGEST_NAME and name != _SPEAKER and fold(name) in text
    }
    ends = things | {_SPEAKER: speaker_named(memory.speaker)}
    triples = [
        Triple(ends[found.subject], found.predicate, things[found.object], found.confidence)
        for found in said.relations
        if found.subject in ends and found.object in things and found.predicate in allowed["predicates"]
        if fold(found.object) in fold(found.quote) and is_own(found.quote)
        if lexicon_for(text).bears_out(text, fold(found.quote), found.predicate)
    ]
    reading.things[:0] = things.values()
    reading.triples[:0] = triples
    reading.intent = said.intent if said.intent in allowed["intents"] else reading.intent
    reading.sentiment = reading.sentiment if said.sentiment is None else said.sentiment
    return len(said.entities) + len(said.relations) - len(things) - len(triples)

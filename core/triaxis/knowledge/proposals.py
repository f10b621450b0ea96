"""Facts that an LLM proposes, kept only as far as the user's own words bear them out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel, Field

from triaxis.errors import LlmError
from triaxis.facts import SELF, SLOTS, Candidate, Slot, Statement, Support, asserted_clauses, ground
from triaxis.knowledge.wording import hints_at
from triaxis.llm import Llm
from triaxis.model.checks import clean_text

TASK = "extract_facts"
INSTRUCTIONS = f"""\
Each message was written by the user. List the lasting facts that it gives about the user, their family or their pets.
Leave out questions, requests, guesses, passing states and small talk. Most messages hold no fact.
For each fact give:
- message: the number of the message
- quote: the clause that shows it, copied exactly
- subject: "self", or a relation in English, such as "sister"
- slot: one of {", ".join(Slot)}
- value: the key words, from the clause if it has them
- negated: true if the user denies it, dislikes it or has stopped
- paraphrase: the fact as one short sentence in the first person, in the language of the message"""

_REQUEST_MESSAGES = 8
_REQUEST_CHARS = 6000
_PER_MESSAGE = 8
_LONGEST_WORDING = 300


class _Proposal(BaseModel):
    message: int
    quote: str
    subject: str = SELF
    slot: str = Slot.OTHER.value
    value: str
    negated: bool = False
    paraphrase: str = ""


class _Proposals(BaseModel):
    facts: list[_Proposal] = Field(max_length=200)


class Reading(NamedTuple):
    """What one message says, and what it only suggests."""

    stated: list[Statement]
    inferred: list[Statement]


def add_proposals(llm: Llm, messages: Mapping[int, str], readings: Mapping[int, Reading], counts: Counter[str]) -> None:
    """Add what an LLM finds to the rules' readings. Where it fails, they stand as they are."""
    for request in _requests(messages):
        numbers = dict(enumerate(request, 1))
        data = [{"message": place, "text": request[number]} for place, number in numbers.items()]
        try:
            proposals = llm.ask(TASK, INSTRUCTIONS, data, _Proposals, counts).facts
        except LlmError:
            counts["rules_only"] += len(request)
            continue
        taken: Counter[int] = Counter()
        for proposal in proposals:
            taken[proposal.message] += 1
            number = numbers.get(proposal.message) if taken[proposal.message] <= _PER_MESSAGE else None
            if number is None or not _accept(proposal, messages[number], readings[number]):
                counts["rejected"] += 1


def _requests(messages: Mapping[int, str]) -> Iterator[dict[int, str]]:
    """Batch the clauses that users assert about someone. Nothing else could be grounded, so nothing else is sent."""
    request: dict[int, str] = {}
    for number, message in messages.items():
        text = "\n".join(clause.text for clause in asserted_clauses(message) if clause.subject)[:_REQUEST_CHARS]
        if len(request) == _REQUEST_MESSAGES or sum(map(len, request.values())) + len(text) > _REQUEST_CHARS:
            yield request
            request = {}
        if text:
            request[number] = text
    if request:
        yield request


def _accept(proposal: _Proposal, message: str, reading: Reading) -> bool:
    value, paraphrase = _tidy(proposal.value), _tidy(proposal.paraphrase)
    candidate = replace(Candidate(**proposal.model_dump(exclude={"message"})), value=value, paraphrase=paraphrase)
    grounding = ground(message, candidate)
    if (statement := grounding.statement) is None:
        return False
    if grounding.support is Support.STATED:
        _add_stated(statement, reading.stated)
    elif (inference := replace(statement, clause=paraphrase or value)) not in reading.inferred:
        reading.inferred.append(inference)
    return True


def _add_stated(statement: Statement, stated: list[Statement]) -> None:
    """The words are the user's but the slot is the model's, so a slot that matters must show in the words."""
    by_rule = [known for known in stated if known.clause == statement.clause]
    if any(known.slot is not Slot.OTHER for known in by_rule):
        return
    traits = SLOTS[statement.slot]
    if (traits.single or traits.profile) and not hints_at(statement.slot, statement.clause):
        statement = replace(statement, slot=Slot.OTHER)
    if by_rule:
        stated[stated.index(by_rule[0])] = replace(by_rule[0], slot=statement.slot)
    elif statement.value.casefold() in statement.clause.casefold():
        # A retraction reaches across slots, which is too much to leave to a model's choice of value.
        stated.append(replace(statement, change=statement.change and not statement.negated))
    else:
        stated.append(replace(statement, slot=Slot.OTHER, value=statement.clause))


def _tidy(text: str) -> str:
    return " ".join(clean_text(text[:_LONGEST_WORDING], "the reply").split())

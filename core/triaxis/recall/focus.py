"""Working memory: completing a query that leans on its session's last turns, such as "what about the second one?"."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from triaxis.language.tables import tables
from triaxis.language.terms import language_of, terms
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import MemoryRow
from triaxis.ledger.strength import session_tail
from triaxis.model.axes import Role
from triaxis.recall.query import Query
from triaxis.recall.request import Request
from triaxis.services import Services
from triaxis.strength.cues import find_cue, gist

_PASSAGES = 16
_LONGEST_FOLLOW_UP = 200
_FOCUS_CHARS = 200
_ITEM_CHARS = 80
# Beside the query's own terms, which weigh 1 each: the most for one borrowed term, and for all of them together.
_ITEM_WEIGHTS, _TOPIC_WEIGHTS, _BACKGROUND_WEIGHTS = (1.5, 4.0), (0.7, 2.0), (0.2, 0.5)

_NUMBERED = re.compile(r"(?:^|(?<=[\s:：;；。*]))(\d{1,2})(?:[.)]\**\s|[、）]|\.(?=[^\x00-\x7f]))")
_BULLETED = re.compile(r"^[-*•] +(.+)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？\n]")
_NAME = re.compile(r"\w [A-Z][a-z]")
_COMMA = re.compile("[,;，、；]")


class _Turn(NamedTuple):
    role: str
    text: str


class _Reference(NamedTuple):
    """How a query leans on the turns before it."""

    place: int | None
    """The item of a list that it names: 0 for the first, and -1 for the last."""
    words: str
    """The words that do the pointing, which say nothing of the subject."""
    needs_list: bool = False


def with_focus(query: Query, services: Services, head: Head, request: Request) -> Query:
    """Complete a query from its session's last turns. One that can stand alone is returned as it is."""
    if request.session is None or not services.enabled("working_memory") or query.speakers:
        return query
    if (reference := _reference(request.text)) is None:
        return query
    with services.database.read() as connection:
        tail = session_tail(
            connection, head.owner, request.session, where=request.where, present=request.present, limit=_PASSAGES
        )
    rows = [row for row in tail if row.valid_to is None and (request.as_of is None or row.at <= request.as_of)]
    # The query may have been stored already.
    turns = [turn for turn in _latest_turns(rows) if turn.text != request.text.strip()]
    item = _item(turns, reference.place)
    if not turns or (reference.needs_list and not item):
        return query
    topic = _topic(turns)
    borrowed = _weighted(topic, *_TOPIC_WEIGHTS)
    if item:
        borrowed = _weighted(topic, *_BACKGROUND_WEIGHTS) | _weighted(item, *_ITEM_WEIGHTS)
    elif turns[0].role == Role.ASSISTANT:
        borrowed = _weighted(turns[0].text[:_FOCUS_CHARS], *_BACKGROUND_WEIGHTS) | borrowed
    pointing = set(terms(reference.words))
    return replace(
        query,
        terms=borrowed | {term: weight for term, weight in query.terms.items() if term not in pointing},
        text_to_embed=f"{item or topic} {query.text_to_embed}",
        focus=tuple(row.number for row in rows),
    )


def _reference(text: str) -> _Reference | None:
    if len(text) > _LONGEST_FOLLOW_UP:
        return None
    folded = gist(text)
    if match := find_cue("item", folded):
        reference = _Reference(_place(match), match[0], needs_list=not _is_short(text))
        return reference if _is_short(text, times=2) else None
    if match := find_cue("loose_item", folded):
        return _Reference(_place(match), match["place"], needs_list=True) if _is_short(text) else None
    match = find_cue("elliptical", folded) or find_cue("pronoun", folded)
    if not match or find_cue("own_referent", folded) or _NAME.search(text, 0, match.start()):
        return None
    return _Reference(None, "") if _is_short(text) else None


def _is_short(text: str, *, times: int = 1) -> bool:
    return bool(len(terms(text)) <= times * _table(text)["most_terms"])


def _place(match: re.Match[str]) -> int:
    if not match["place"]:
        return max(int(match["digit"]) - 1, 0)
    return next(place for pattern, place in _ordinals() if pattern.fullmatch(match["place"]))


def _latest_turns(rows: Sequence[MemoryRow]) -> list[_Turn]:
    """Put passages together again, the latest message first. Those of one message have consecutive numbers."""
    messages = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1].number - pair[0])]
    return [
        _Turn(passages[0].role, "\n".join(row.text for row in passages))
        for passages in reversed(messages)
        if passages[0].role != Role.TOOL
    ]


def _topic(turns: Sequence[_Turn]) -> str:
    """Return the last thing that the user said which has a subject of its own."""
    for turn in turns:
        if turn.role == Role.USER and _reference(turn.text) is None:
            is_courtesy = _is_short(turn.text) and find_cue("approval", gist(turn.text))
            if terms(turn.text) and not is_courtesy:
                return turn.text[-_FOCUS_CHARS:]
    return turns[0].text[:_FOCUS_CHARS]


def _item(turns: Sequence[_Turn], place: int | None) -> str | None:
    """Return the item at a place in the latest list. One that is set out as a list is likelier than a sentence."""
    if place is None:
        return None
    for read in (_set_out, _in_a_sentence):
        for turn in turns:
            if len(items := read(turn.text)) > max(place, 1):
                return _SENTENCE_END.split(items[place].strip(" *\n"))[0][:_ITEM_CHARS]
    return None


def _set_out(text: str) -> list[str]:
    marks: list[re.Match[str]] = []
    for mark in _NUMBERED.finditer(text):
        if int(mark[1]) == len(marks) + 1:
            marks.append(mark)
    if len(marks) < 2:
        return _BULLETED.findall(text)
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [text[mark.end() : end] for mark, end in zip(marks, ends, strict=True)]


def _in_a_sentence(text: str) -> list[str]:
    table, lists = _table(text), [list[str]()]
    for sentence in _SENTENCE_END.split(text):
        if last := re.search(table["last_separator"], sentence):
            # "Sure, you could try A, B or C": the list begins after the last words that lead up to it.
            listed = re.sub(table["lead_in"], "", sentence[: last.start()]) + sentence[last.start() :]
            items = _COMMA.split(re.sub(table["last_separator"], ",", listed))
            lists.append([item for item in items if item.strip()])
    return max(lists, key=len)


def _weighted(text: str, each: float, together: float) -> dict[str, float]:
    found = dict.fromkeys(terms(text))
    return dict.fromkeys(found, min(each, together / max(len(found), 1)))


def _table(text: str) -> dict[str, Any]:
    by_language = tables("conversation")
    return by_language.get(language_of(text) or "", by_language["en"])


@cache
def _ordinals() -> list[tuple[re.Pattern[str], int]]:
    return [
        (re.compile(words), place if place < len(table["ordinals"]) - 1 else -1)
        for table in tables("conversation").values()
        for place, words in enumerate(table["ordinals"])
    ]

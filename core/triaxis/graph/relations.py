"""Finding what a clause says of its entities: relations, and which names are aliases."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from triaxis.graph.entities import CONCEPT, NAMED, PERSON, Thing
from triaxis.graph.lexicon import Kind, Lexicon, Word
from triaxis.graph.store import SAME_AS

Items = Sequence[Word | Thing]

_BY_RULE = 0.7
# How many words may stand between a verb and its subject or object.
_REACH = 3
_OBJECT_TYPES = {
    "lives_in": "place",
    "visited": "place",
    "located_in": "place",
    "works_at": "organisation",
    "knows": PERSON,
}


class Triple(NamedTuple):
    """A relation between two entities of one text."""

    subject: Thing
    predicate: str
    object: Thing
    confidence: float


def relations(
    parts: Sequence[Items], predicates: Sequence[str], speaker: Thing | None, lexicon: Lexicon
) -> Iterator[Triple]:
    """Read a clause that was cut at its verbs, so that each predicate stands between two parts."""
    subject, predicate = None, ""
    for place, (before, after) in enumerate(pairwise(parts)):
        # In "I hate playing tennis" the first verb decides.
        if not place or any(isinstance(item, Thing) or item.folded not in lexicon.linking for item in before):
            last = before[-1] if before else None
            if not (place and isinstance(last, Word) and last.folded in lexicon.list_joints):
                subject = _subject(before, speaker, lexicon)
            predicate = predicates[place]
        if not subject:
            continue
        for thing in _objects(after, lexicon, verb_follows=place + 2 < len(parts)):
            if thing.key != subject.key:
                is_untyped_name = thing.type == CONCEPT and thing.confidence == NAMED and not thing.is_role
                kind = _OBJECT_TYPES.get(predicate, CONCEPT) if is_untyped_name else thing.type
                yield Triple(subject, predicate, thing._replace(type=kind), _BY_RULE)


def aliases(items: Items, lexicon: Lexicon) -> Iterator[Triple]:
    """Read "my sister Melanie", "Melanie, my sister" and "Melanie (Mel)"."""
    places = [(place, item) for place, item in enumerate(items) if isinstance(item, Thing)]
    for (start, first), (end, second) in pairwise(places):
        if end - start > 2 * _REACH or not (_is_name(first, lexicon) or _is_name(second, lexicon)):
            continue
        between = [item.folded for item in items[start + 1 : end] if isinstance(item, Word)]
        gap = lexicon.joiner.join(word for word in between if word not in lexicon.own)
        if first.is_role and _is_name(second, lexicon) and lexicon.aliases["role_then_name"].fullmatch(gap):
            if gap != "," or _closes(items, end):
                yield Triple(first, SAME_AS, second._replace(type=first.type, confidence=NAMED), NAMED)
        elif second.is_role and _is_name(first, lexicon) and lexicon.aliases["name_then_role"].fullmatch(gap):
            # "Thanks Ben, my sister is better" only addresses Ben.
            if gap != "," or _closes(items, end):
                yield Triple(second, SAME_AS, first._replace(type=second.type, confidence=NAMED), NAMED)
        elif _is_name(second, lexicon) and _introduces_nickname(gap, first, second, lexicon):
            yield Triple(second._replace(type=first.type), SAME_AS, first, NAMED)


def _introduces_nickname(gap: str, name: Thing, short: Thing, lexicon: Lexicon) -> bool:
    """Brackets hold all sorts of things, so there the nickname must begin the name."""
    return bool(lexicon.aliases["name_then_nickname"].fullmatch(gap)) and (gap != "(" or name.key.startswith(short.key))


def _is_name(thing: Thing, lexicon: Lexicon) -> bool:
    return not thing.is_role and (thing.name[0].isupper() or not lexicon.spaced)


def _closes(items: Items, place: int) -> bool:
    """Say whether an aside ends here, as it must for a comma to have begun one."""
    following = items[place + 1] if place + 1 < len(items) else None
    return isinstance(following, Word) and following.kind is Kind.MARK


def _subject(items: Items, speaker: Thing | None, lexicon: Lexicon) -> Thing | None:
    for item in reversed(items[-_REACH - 1 :]):
        if isinstance(item, Thing):
            return item
        if item.kind is Kind.SELF:
            return speaker
        if item.folded in lexicon.negation or item.folded in lexicon.others:
            break
    return None


def _objects(items: Items, lexicon: Lexicon, *, verb_follows: bool) -> list[Thing]:
    found: list[Thing] = []
    gap: list[Word] = []
    for item in items:
        if isinstance(item, Thing):
            if found and not (gap and (gap[0].folded in lexicon.list_joints or gap[0].text in ",、")):
                break
            # In "I like tea and Ben likes coffee", Ben is no object.
            if not (found and verb_follows and item is items[-1]):
                found.append(item)
            gap = []
        else:
            gap.append(item)
            is_someone = item.folded in lexicon.others or (item.kind is Kind.SELF and item.folded not in lexicon.own)
            if (
                len(gap) > _REACH
                or is_someone
                or item.folded in lexicon.negation
                or item.folded in lexicon.object_stops
            ):
                break
    return found

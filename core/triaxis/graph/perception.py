"""Reading one memory by rule: its entities, relations, intent and sentiment."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from triaxis.graph.entities import NAMED, PERSON, EntityFinder, Thing, speaker_named
from triaxis.graph.lexicon import SENTENCE, Lexicon, Word, key_of, lexicon_for
from triaxis.graph.relations import Triple, aliases, relations
from triaxis.graph.store import SAME_AS, Claim, Mention, Perception
from triaxis.language.terms import fold
from triaxis.ledger.rows import MemoryRow
from triaxis.model.axes import Role
from triaxis.settings import Settings

MOST_ENTITIES = 16
LEAST_CONFIDENCE = 0.5

_GUESSED = 0.6
_SHORTEST_NICKNAME = 3


@dataclass
class Reading:
    """What has been found in a memory so far."""

    intent: str = "statement"
    sentiment: float = 0.0
    things: list[Thing] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)

    def perception(self, number: int) -> Perception:
        """Keep what is confident enough: the entities of relations first, then names, then concepts."""
        triples = [triple for triple in self.triples if triple.confidence >= LEAST_CONFIDENCE]
        ends = [thing for triple in triples for thing in (triple.object, triple.subject)]
        kept: dict[str, Thing] = {}
        for thing in ends + sorted(self.things, key=lambda thing: -thing.confidence):
            if thing.confidence >= LEAST_CONFIDENCE and len(kept) < MOST_ENTITIES:
                kept.setdefault(thing.key, thing)
        claims = {
            (subject.key, predicate, target.key): confidence
            for subject, predicate, target, confidence in sorted(triples, key=lambda triple: triple.confidence)
            if subject.key in kept and target.key in kept and subject.key != target.key
        }
        return Perception(
            number,
            self.intent,
            self.sentiment,
            [Mention(number, *thing) for thing in kept.values()],
            [Claim(number, *ends, confidence) for ends, confidence in claims.items()],
        )


class Perceiver:
    """Reads memories with the built-in vocabulary and an application's additions to it."""

    def __init__(self, settings: Settings, speakers: Collection[str] = ()) -> None:
        """`speakers` are those who take part in the conversation."""
        self._speakers = {key_of(name): speaker_named(name) for name in speakers}
        self._known = dict.fromkeys(self._speakers, PERSON) | {
            key_of(name): kind for kind, names in settings.entity_types.items() for name in names
        }
        self._verbs = tuple((name, tuple(map(fold, words))) for name, words in settings.relation_types.items() if words)

    def read(self, memory: MemoryRow, is_own: Callable[[str], bool]) -> Reading:
        """Read a memory. `is_own` says whether a clause is the speaker's own words, and not quoted or pasted."""
        text = memory.text.replace("’", "'")
        lexicon = lexicon_for(text)
        speaker = speaker_named(memory.speaker) if memory.role == Role.USER else None
        finder = EntityFinder(lexicon, speaker, self._known)
        reading = Reading(lexicon.intent(fold(text)), lexicon.sentiment(text))
        for sentence in SENTENCE.findall(text):
            # What a model or a tool wrote names things, but is no ground for a relation.
            asserts = memory.role in (Role.USER, Role.DOCUMENT) and lexicon.asserts(sentence)
            for place, clause in enumerate(lexicon.clause_break.split(sentence) if asserts else [sentence]):
                texts, predicates = lexicon.cut_at_verbs(clause, self._verbs) if asserts else ([clause], [])
                parts = [
                    finder.read(lexicon.words(part), opens_sentence=not (place or at)) for at, part in enumerate(texts)
                ]
                reading.things += [item for part in parts for item in part if not isinstance(item, Word)]
                if asserts:
                    found = [*relations(parts, predicates, speaker, lexicon)]
                    found += [triple for part in parts for triple in aliases(part, lexicon)]
                    if found and (not speaker or is_own(clause)):
                        reading.triples += found
        if speaker:
            reading.triples = [_as_acquaintance(triple, speaker, lexicon) for triple in reading.triples]
            reading.triples += [*self._short_names(reading, lexicon)]
        return reading

    def _short_names(self, reading: Reading, lexicon: Lexicon) -> Iterator[Triple]:
        """Tie "Mel" to a Melanie who speaks, or who is introduced here."""
        for thing in reading.things:
            if thing.confidence == NAMED and len(thing.key) >= _SHORTEST_NICKNAME and thing.key not in self._speakers:
                fuller = [speaker for key, speaker in self._speakers.items() if key.startswith(thing.key)]
                if len(fuller) == 1:
                    yield Triple(thing._replace(type=PERSON), SAME_AS, fuller[0], _GUESSED)
        for _, predicate, person, _ in reading.triples:
            if predicate in (SAME_AS, "knows") and person.type == PERSON and not person.is_role:
                first_name = person.name.split()[0]
                for short in (first_name, lexicon.nicknames.get(fold(first_name), first_name).title()):
                    if key_of(short) != person.key and key_of(short) not in self._speakers:
                        yield Triple(Thing(key_of(short), short, PERSON, _GUESSED), SAME_AS, person, _GUESSED)


def _as_acquaintance(triple: Triple, speaker: Thing, lexicon: Lexicon) -> Triple:
    """After "my friend Tom", "my friend" may well be someone else."""
    is_one_of_many = triple.predicate == SAME_AS and triple.subject.key.partition("/")[2] in lexicon.common_roles
    return triple._replace(subject=speaker, predicate="knows") if is_one_of_many else triple

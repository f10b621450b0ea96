"""Read each episode's entities and relations into the graph."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from triaxis.arrays import Floats
from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.facts.own_words import own_words
from triaxis.graph.llm_perception import MESSAGES_PER_CALL, Draft, improve
from triaxis.graph.perception import Perceiver
from triaxis.graph.store import Mention, Perception
from triaxis.language.terms import language_of
from triaxis.ledger.graph import read_nodes, write_perceptions
from triaxis.ledger.graph_context import read_context
from triaxis.ledger.graph_entities import read_entity_vectors, write_entity_vectors
from triaxis.ledger.rows import PASSAGE, Change, MemoryRow
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role

_LEAST_TRUST = 0.5
_NAMES_PER_CALL = 128


class Perceive(Step):
    """Perceives each passage once, and embeds the names that are new. After a re-index it embeds them all again."""

    order = 40
    listens = frozenset({Change.EMBEDDED})

    def run(self, batch: Batch) -> Commit:
        owner = batch.head.owner
        passages = {memory.number: memory for memory in batch.memories if memory.kind == PASSAGE}
        with self.services.database.read() as connection:
            known = {node.perception.number: node.perception for node in read_nodes(connection, owner, list(passages))}
        new = self._perceive(batch, [memory for number, memory in passages.items() if number not in known])
        # A model's replies name many things that the user never will, and embedding them all would slow imports.
        stated = (said for said in (*known.values(), *new) if passages[said.number].role in (Role.USER, Role.DOCUMENT))
        vectors = self._embed_names(owner, (mention for said in stated for mention in said.mentions))
        batch.counts.update(
            mentions=sum(len(said.mentions) for said in new),
            relations=sum(len(said.claims) for said in new),
            names_embedded=len(vectors),
        )

        def commit(writer: Writer) -> None:
            self.services.embeddings.confirm(writer.connection)
            write_perceptions(writer, new)
            write_entity_vectors(writer, vectors)
            writer.log(Change.LINKED, list(passages))

        return commit

    def _perceive(self, batch: Batch, passages: Sequence[MemoryRow]) -> list[Perception]:
        if not passages:
            return []
        with self.services.database.read() as connection:
            context = read_context(connection, batch.head.owner, passages)
        perceiver = Perceiver(self.services.settings, context.speakers)
        own = cache(lambda message: own_words(message).replace("’", "'"))
        drafts: list[Draft] = []
        for memory in passages:
            # Pasted text is known by its introduction, which may be many passages earlier.
            is_own = partial(_is_within, own, context.messages.get(memory.number, memory.text))
            drafts.append((memory, perceiver.read(memory, is_own), is_own))
        if llm := self.services.llm:
            by_users = [draft for draft in drafts if draft[0].role == Role.USER]
            for start in range(0, len(by_users), MESSAGES_PER_CALL):
                improve(by_users[start : start + MESSAGES_PER_CALL], llm, self.services.settings, batch.counts)
        return [reading.perception(memory.number) for memory, reading, _ in drafts]

    def _embed_names(self, owner: int, mentions: Iterable[Mention]) -> dict[str, Floats]:
        embeddings = self.services.embeddings
        names = {mention.entity: mention.name for mention in mentions}
        with self.services.database.read() as connection:
            known = read_entity_vectors(connection, owner, list(names))
        wanted = [
            entity
            for entity, name in names.items()
            if entity not in known and embeddings.profile().reading(language_of(name)).trust >= _LEAST_TRUST
        ]
        vectors: dict[str, Floats] = {}
        for start in range(0, len(wanted), _NAMES_PER_CALL):
            some = wanted[start : start + _NAMES_PER_CALL]
            vectors.update(zip(some, embeddings.documents([names[entity] for entity in some]), strict=True))
        return vectors


def _is_within(own: Callable[[str], str], message: str, clause: str) -> bool:
    return clause.strip().replace("’", "'") in own(message)

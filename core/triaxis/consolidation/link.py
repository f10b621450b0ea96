"""Link each episode to earlier ones by time, topic and cause."""

from collections.abc import Iterator, Mapping

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.graph import store
from triaxis.graph.lexicon import lexicon_for
from triaxis.ledger.graph import previous_mentions, write_links
from triaxis.ledger.graph_context import turns_before
from triaxis.ledger.rows import PASSAGE, Change, MemoryRow

# One name in common, or two concepts.
_SAME_TOPIC = 0.85
_CAUSE = 0.6


class Link(Step):
    """Gives a passage at most one link of each kind, whatever its domain."""

    order = 41
    listens = frozenset({Change.EMBEDDED})

    def run(self, batch: Batch) -> Commit:
        passages = [memory for memory in batch.memories if memory.kind == PASSAGE]
        numbers = [memory.number for memory in passages]
        with self.services.database.read() as connection:
            before = turns_before(connection, batch.head.owner, numbers)
            shared = previous_mentions(connection, batch.head.owner, numbers)
        links = [
            link for memory in passages for link in _links(memory, before.get(memory.number), shared[memory.number])
        ]
        batch.counts.update(link.kind for link in links)
        return lambda writer: write_links(writer, links)


def _links(memory: MemoryRow, before: int | None, shared: Mapping[int, float]) -> Iterator[store.Link]:
    if before:
        yield store.Link(memory.number, "time", before, 1.0)
    closest = max(shared, key=lambda earlier: (shared[earlier], earlier), default=None)
    if closest and shared[closest] >= _SAME_TOPIC:
        yield store.Link(memory.number, "topic", closest, round(shared[closest] / (shared[closest] + 0.5), 2))
    if (cause := closest or before) and lexicon_for(memory.text).consequence.search(memory.text.lower()):
        yield store.Link(memory.number, "cause", cause, _CAUSE)

"""Read facts from what users say, merge repeats, and revise what they replace."""

from collections import defaultdict
from collections.abc import Iterator

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.facts import read_statements
from triaxis.knowledge.proposals import Reading, add_proposals
from triaxis.knowledge.settling import NewClaim, new_claim, settle
from triaxis.ledger import facts as ledger
from triaxis.ledger.memories import passages_of, read_memories
from triaxis.ledger.rows import Change, MemoryRow
from triaxis.ledger.writer import Writer
from triaxis.services import Services

# A batch should end well within a lease, even with a slow model.
_BATCH_FOR_LLM = 16
_FACTS_PER_MESSAGE = 200


class ExtractFacts(Step):
    """Reads each of the user's messages once, whole, and makes facts follow messages that are revised or abandoned."""

    order = 20
    listens = frozenset({Change.ADDED, Change.UPDATED})
    batch_size = 1024

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        if services.llm:
            self.batch_size = _BATCH_FOR_LLM

    def run(self, batch: Batch) -> Commit:
        owner = batch.head.owner
        with self.services.database.read() as connection:
            messages = ledger.user_messages_opened_by(connection, owner, batch.added)
            passages = {passage: message for message, passage, _ in passages_of(connection, owner, list(messages))}
            known = ledger.claims_in(connection, owner, list(passages))
        for claim in known:
            messages.pop(passages[claim.passage], None)
        new = list(self._claims(batch, self._read(batch, messages), passages))

        def commit(writer: Writer) -> None:
            connection = writer.connection
            moved = ledger.out_of_step(connection, owner, batch.numbers)
            again = ledger.read_claims(connection, owner, list({*moved, *(claim.number for claim in known)}))
            changed = [claim._replace(withdrawn_at=moved.get(claim.number, claim.withdrawn_at)) for claim in again]
            batch.counts += settle(writer, new, changed)

        return commit

    def _read(self, batch: Batch, messages: dict[int, str]) -> dict[int, Reading]:
        readings = {
            number: Reading(read_statements(text)[:_FACTS_PER_MESSAGE], []) for number, text in messages.items()
        }
        if self.services.llm:
            add_proposals(self.services.llm, messages, readings, batch.counts)
        return {number: reading for number, reading in readings.items() if reading.stated or reading.inferred}

    def _claims(self, batch: Batch, readings: dict[int, Reading], passages: dict[int, int]) -> Iterator[NewClaim]:
        wanted = [passage for passage, message in passages.items() if message in readings]
        rows: dict[int, list[MemoryRow]] = defaultdict(list)
        with self.services.database.read() as connection:
            for row in read_memories(connection, batch.head.owner, wanted):
                rows[passages[row.number]].append(row)
        for message, own in rows.items():
            for statement in readings[message].stated:
                yield new_claim(statement, next((row for row in own if statement.clause in row.text), own[0]), message)
            for statement in readings[message].inferred:
                yield new_claim(statement, own[0], message, inferred=True)

"""Helpers for the graph's tests."""

from sqlalchemy import delete, update

from triaxis.graph.server import GraphServer
from triaxis.ledger import graph
from triaxis.ledger.graph_copies import STORE_ID
from triaxis.ledger.info import read_info
from triaxis.ledger.memories import read_memories
from triaxis.ledger.owners import find_head
from triaxis.ledger.schema.base import owners
from triaxis.ledger.schema.memories import memories


def tell(memory, *messages, user_id="ana", **options):
    """Add messages, and build their graph."""
    memory.add(list(messages), user_id=user_id, **options)
    settle(memory)


def settle(memory):
    assert not failures(memory)


def failures(memory, **options):
    """Consolidate, and return the errors of the graph's steps."""
    steps = memory.consolidate(**options).steps
    return {step.name: step.error for step in steps if step.error and step.name in ("perceive", "link", "sync_graph")}


def triples(memory, query="me", user_id="ana", **options):
    """Return a subgraph's edges, which must have come from the configured backend."""
    found = memory.subgraph(query, user_id=user_id, **options)
    assert not found.degraded
    return {(edge.subject, edge.predicate, edge.object) for edge in found.edges}


def with_reader(memory, ask, user_id="ana"):
    """Call `ask(reader, owner)` on the backend that the store's queries would use now."""
    with memory.services.database.read() as connection:
        head = find_head(connection, user_id)
        return memory.services.part(GraphServer).read(connection, head, lambda reader: ask(reader, head.owner))[0]


def reader_name(memory, user_id="ana"):
    return with_reader(memory, lambda reader, _: type(reader).__name__, user_id)


def server_contents(neo4j, memory):
    """Return, as text, every property that the server holds for a store."""
    with memory.services.database.read() as connection:
        store = read_info(connection, STORE_ID)
    everything = "MATCH (n) WHERE n.scope STARTS WITH $store RETURN properties(n), [(n)-[r]-() | properties(r)]"
    return str(neo4j.query(everything, store=store)).lower()


def erase_about(memory, word, user_id="ana"):
    """Take the memories that hold a word out of the graph, as erasure does."""
    with memory.services.database.write() as connection:
        head = find_head(connection, user_id)
        numbers = [row.number for row in read_memories(connection, head.owner) if word in row.text]
        graph.erase(connection, head.owner, numbers)
        connection.execute(delete(memories).where(memories.c.owner == head.owner, memories.c.number.in_(numbers)))
        connection.execute(update(owners).where(owners.c.key == head.owner).values(epoch=head.epoch + 1))

"""Feed the graph server."""

from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.graph.server import GraphServer
from triaxis.ledger.rows import Change


class SyncGraph(Step):
    """Copies the graph to Neo4j, if one is configured. Until it has, queries read the ledger's tables."""

    order = 910
    listens = frozenset({Change.LINKED})
    batch_size = 512
    feeds_backend = True

    def wanted(self) -> bool:
        return self.services.part(GraphServer).is_configured

    def available(self) -> bool:
        server = self.services.part(GraphServer)
        if server.is_configured:
            # A wipe or an erasure leaves work that is in no change log. While the server is down this raises,
            # which keeps the job queued.
            server.reconcile()
        return server.is_configured

    def run(self, batch: Batch) -> Commit:
        return self.services.part(GraphServer).feed(batch.head.owner, batch.numbers)

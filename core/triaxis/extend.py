"""The names that plugins build on: backends, consolidation steps, routers, embedders and rerankers."""

from triaxis.arrays import Floats
from triaxis.consolidation.step import Batch, Commit, Step
from triaxis.domains.overlay import DomainMap
from triaxis.domains.routers import Router
from triaxis.embedding.embedder import Embedder
from triaxis.indexing import VectorIndex, Vectors
from triaxis.ledger.owners import Head
from triaxis.ledger.rows import Change, MemoryRow, Relation
from triaxis.ledger.writer import Writer
from triaxis.recall.channels.base import Search
from triaxis.recall.request import Request, Reranker
from triaxis.services import Services

__all__ = [
    "Batch",
    "Change",
    "Commit",
    "DomainMap",
    "Embedder",
    "Floats",
    "Head",
    "MemoryRow",
    "Relation",
    "Request",
    "Reranker",
    "Router",
    "Search",
    "Services",
    "Step",
    "VectorIndex",
    "Vectors",
    "Writer",
]

"""Neo4j as Triaxis's graph server."""

from triaxis_neo4j.graph import Neo4jGraph

__all__ = ["Neo4jGraph"]

"""Settings for the memory graph."""

from typing import Annotated

from pydantic import BaseModel, Field, PositiveFloat, SecretStr, StringConstraints

_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
_Phrases = list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]]


class GraphSettings(BaseModel):
    """Part of `Settings`."""

    neo4j_url: str | None = Field(default=None, pattern=r"^(bolt|neo4j)(\+s|\+ssc)?://[^@\s]+$")
    """A Neo4j server that keeps a copy of the graph, such as `bolt://localhost:7687`."""
    neo4j_user: str = "neo4j"
    """The account on that server."""
    neo4j_password: SecretStr | None = None
    """Leave it out for a server without authentication."""
    neo4j_database: str = "neo4j"
    """The database on that server."""
    neo4j_seconds: PositiveFloat = 5.0
    """How long to wait for a connection to Neo4j, or for the answer to a read."""

    entity_types: dict[_Name, _Phrases] = {}
    """More types of entity, each with the names that have it: `{"drug": ["ibuprofen"]}`."""
    relation_types: dict[_Name, _Phrases] = {}
    """More relations, each with the words that state it: `{"takes": ["take", "takes"]}`."""

"""The `GraphStore` on Neo4j's official driver."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from neo4j import GraphDatabase, NotificationMinimumSeverity, Query, Record, Session
from neo4j.exceptions import DriverError, Neo4jError

from triaxis import Settings
from triaxis.graph.store import Claim, GraphUnavailableError, Link, MemoryNode, Mention
from triaxis_neo4j import cypher


class Neo4jGraph:
    """One store's graph on a Neo4j server. Nothing is retried here: the ledger's queue does that."""

    def __init__(self, store: str, settings: Settings) -> None:
        self._store = store
        self._database = settings.neo4j_database
        self._seconds = settings.neo4j_seconds
        password = settings.neo4j_password
        with _translated_errors():
            self._driver = GraphDatabase.driver(
                settings.neo4j_url or "",
                auth=(settings.neo4j_user, password.get_secret_value()) if password else None,
                connection_timeout=self._seconds,
                connection_acquisition_timeout=self._seconds,
                # A connection that outlived a restart, or a server that has hung, is found before it is used.
                liveness_check_timeout=0,
                telemetry_disabled=True,
                notifications_min_severity=NotificationMinimumSeverity.OFF,
            )

    def stamp(self, owner: int) -> str | None:
        return next((str(row[0]) for row in self._read(cypher.STAMP, owner)), None)

    def reset(self, owner: int, stamp: str) -> None:
        scope = self._scope(owner)
        with self._session() as session:
            for statement in cypher.SCHEMA:
                session.run(statement).consume()
            # The stamp goes first, which refuses any write that is still on its way.
            session.run(cypher.SET_STAMP, scope=scope, stamp=stamp).consume()
            for statement in cypher.DELETE_SOME:
                while session.run(statement, scope=scope).single(strict=True)[0]:
                    pass

    def write(self, owner: int, user: str, nodes: Sequence[MemoryNode], *, expected: str, stamp: str) -> bool:
        scope = self._scope(owner)
        with self._session() as session, session.begin_transaction() as transaction:
            if not transaction.run(cypher.ADVANCE_STAMP, scope=scope, expected=expected, stamp=stamp).single():
                return False
            for name, rows in _rows(nodes).items():
                transaction.run(cypher.WRITE[name], scope=scope, user=user, rows=rows).consume()
        return True

    def mentions_in(self, owner: int, numbers: Sequence[int]) -> list[Mention]:
        return sorted(map(Mention._make, self._read(cypher.MENTIONS_IN, owner, numbers=list(numbers))))

    def mentions_of(self, owner: int, entities: Sequence[str], limit: int) -> list[Mention]:
        return sorted(map(Mention._make, self._read(cypher.MENTIONS_OF, owner, entities=list(entities), limit=limit)))

    def claims(self, owner: int, entities: Sequence[str], predicates: Sequence[str], limit: int) -> list[Claim]:
        rows = self._read(cypher.CLAIMS, owner, entities=list(entities), predicates=list(predicates), limit=limit)
        return sorted(map(Claim._make, rows))

    def links(self, owner: int, numbers: Sequence[int]) -> list[Link]:
        return sorted(map(Link._make, self._read(cypher.LINKS, owner, numbers=list(numbers))))

    def close(self) -> None:
        self._driver.close()

    def _scope(self, owner: int) -> str:
        return f"{self._store}/{owner}"

    def _read(self, statement: str, owner: int, **values: Any) -> list[Record]:
        with self._session() as session:
            return list(session.run(Query(statement, timeout=self._seconds), values, scope=self._scope(owner)))

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with _translated_errors(), self._driver.session(database=self._database) as session:
            yield session


@contextmanager
def _translated_errors() -> Iterator[None]:
    """The server's messages may quote values, so only a failure's code is kept."""
    try:
        yield
    except (DriverError, Neo4jError, OSError, ValueError) as error:
        cause = error.code if isinstance(error, Neo4jError) else type(error).__name__
        raise GraphUnavailableError(f"Neo4j is unavailable ({cause}).") from None


def _rows(nodes: Sequence[MemoryNode]) -> dict[str, list[dict[str, Any]]]:
    return {
        "memories": [
            {"number": said.number, "id": id, "at": at, "intent": said.intent, "sentiment": said.sentiment}
            for id, at, said, _ in nodes
        ],
        "mentions": [mention._asdict() for node in nodes for mention in node.perception.mentions],
        "claims": [claim._asdict() for node in nodes for claim in node.perception.claims],
        "links": [link._asdict() for node in nodes for link in node.links],
    }

"""Asking each backend whether it works. Every wait is bounded by that backend's own time limit."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from pydantic import BaseModel

from triaxis.embedding.profile import fingerprint_text
from triaxis.errors import describe
from triaxis.graph.server import GraphServer
from triaxis.indexing import IDENTITY
from triaxis.ledger import graph_copies as copies
from triaxis.ledger.health import find_damage
from triaxis.ledger.info import read_info, write_info
from triaxis.ledger.migrations import FORMAT_VERSION
from triaxis.ledger.rows import new_id
from triaxis.model.health import HealthCheck, QueueHealth
from triaxis.privacy.guard import Guard
from triaxis.services import Services

_WORRYING_LAG_SECONDS = 600
_LOST = "It has lost its data, which background work restores."
# A number that card networks publish for tests. It takes the detector past its quick filter, to the engine.
_SAMPLE = "My card is 4111 1111 1111 1111."


class _Pong(BaseModel):
    ok: bool


def check_backends(services: Services, *, deep: bool) -> dict[str, HealthCheck]:
    """Check every backend. None of them raises."""
    checks: dict[str, Callable[[Services], HealthCheck]] = {
        "ledger": partial(_ledger, deep=deep),
        "embedder": _embedder,
        "vector_index": _vector_index,
        "graph_server": _graph_server,
        "llm": partial(_llm, deep=deep),
        "pii": partial(_pii, deep=deep),
    }
    results: dict[str, HealthCheck] = {}
    for name, check in checks.items():
        try:
            results[name] = check(services)
        except Exception as error:
            results[name] = failure(error)
        if results["ledger"].status == "failed":
            break  # the others are compared with it, and each would wait for it again
    return results


def failure(error: Exception) -> HealthCheck:
    """Report a check that raised."""
    return HealthCheck(status="failed", detail=describe(error))


def judge_queue(queue: QueueHealth) -> HealthCheck:
    """Say whether background work is keeping up."""
    troubles = [f"{step} is being retried ({error})" for step, error in queue.retrying.items()]
    if queue.set_aside_count:
        troubles.append(f"set aside: {queue.set_aside_count}")
    if queue.lag_seconds > _WORRYING_LAG_SECONDS:
        troubles.append("no worker is keeping up")
    state = f"users waiting: {queue.depth}; lag: {queue.lag_seconds:.0f} s"
    return HealthCheck(status="degraded" if troubles else "ok", detail="; ".join([state, *troubles]))


def _ledger(services: Services, *, deep: bool) -> HealthCheck:
    with services.database.read() as connection:
        read_info(connection, IDENTITY)
        if deep and find_damage(connection):
            return HealthCheck(status="failed", detail="The database file is corrupt. Restore a backup.")
        detail = f"{connection.dialect.name}, format {FORMAT_VERSION}"
    if deep:
        with services.database.write() as connection:
            write_info(connection, "last_checked", new_id())
    return HealthCheck(status="ok", detail=detail)


def _embedder(services: Services) -> HealthCheck:
    embeddings = services.embeddings
    vector = embeddings.start(lambda: embeddings.query(fingerprint_text()))()
    with services.database.read() as connection:
        embeddings.confirm(connection)
    return HealthCheck(status="ok", detail=f"{embeddings.profile().name}, {len(vector)} dimensions")


def _vector_index(services: Services) -> HealthCheck:
    def token() -> str | None:
        with services.database.read() as connection:
            return read_info(connection, IDENTITY)

    if not (name := services.settings.vector_index):
        return HealthCheck(status="off", detail="The ledger's vectors are scanned.")
    was_fed = token()
    if not services.indexing.reconcile():
        return HealthCheck(status="ok", detail=f"{name}, which only another process can use and check")
    if was_fed and not token():
        return HealthCheck(status="degraded", detail=_LOST)
    return HealthCheck(status="ok", detail=name if was_fed else f"{name}, which holds nothing yet and was not asked")


def _graph_server(services: Services) -> HealthCheck:
    server = services.part(GraphServer)
    if not server.is_configured:
        return HealthCheck(status="off", detail="The graph is read from the ledger.")
    with services.database.read() as connection:
        expected = copies.read_stamp(connection, copies.WHOLE_STORE)
    if server.store.stamp(copies.WHOLE_STORE) != expected and expected:
        return HealthCheck(status="degraded", detail=_LOST)
    return HealthCheck(status="ok", detail="neo4j")


def _llm(services: Services, *, deep: bool) -> HealthCheck:
    if (llm := services.llm) is None:
        return HealthCheck(status="off", detail="Rules do its work.")
    if deep:
        llm.ask("health", 'Set "ok" to true.', {}, _Pong, Counter())
        return HealthCheck(status="ok", detail="It answers.")
    if trouble := llm.trouble:
        return HealthCheck(status="failed", detail=trouble)
    return HealthCheck(status="ok", detail="No recent outage. A deep check asks it a question.")


def _pii(services: Services, *, deep: bool) -> HealthCheck:
    settings = services.settings
    if not settings.detector:
        return HealthCheck(status="off", detail="Text is stored as it comes.")
    services.part(Guard).find(_SAMPLE if deep else "")
    names = f"names and places by {settings.spacy_model}" if settings.spacy_model else "no model for names and places"
    return HealthCheck(status="ok", detail=f"{settings.detector}, {names}")

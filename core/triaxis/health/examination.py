"""A whole examination of a store."""

from triaxis.errors import StorageError
from triaxis.health.checks import check_backends, failure, judge_queue
from triaxis.health.projections import PROJECTIONS, Projection
from triaxis.ledger.health import read_queue
from triaxis.ledger.owners import all_owners
from triaxis.model.health import Drift, Health
from triaxis.services import Services


def examine(services: Services, *, deep: bool, mend: bool = False) -> Health:
    """Check the backends and the queue. With `deep`, compare the indexes too, and with `mend`, mend what differs."""
    checks = check_backends(services, deep=deep)
    if checks["ledger"].status == "failed":
        return Health(checks=checks)
    try:
        with services.database.read() as connection:
            queue, owners = read_queue(connection), all_owners(connection) if deep else []
    except StorageError as error:
        return Health(checks=checks | {"ledger": failure(error)})
    checks["queue"] = judge_queue(queue)
    drift = {}
    for name, kind in PROJECTIONS.items() if deep else ():
        if name in checks and checks[name].status == "failed":
            continue
        try:
            if (projection := kind(services)).is_here():
                drift[name] = _compare(projection, owners, mend=mend)
        except Exception as error:
            checks[name] = failure(error)
    return Health(checks=checks, queue=queue, drift=drift)


def _compare(projection: Projection, owners: list[int], *, mend: bool) -> Drift:
    differences = {owner: difference for owner in owners if any(difference := projection.compare(owner))}
    for owner in differences if mend else ():
        projection.mend(owner)
    return Drift(
        users=len(differences),
        missing=sum(difference.missing for difference in differences.values()),
        extra=sum(difference.extra for difference in differences.values()),
    )

"""Going dormant and waking."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from triaxis.ledger.domains import DomainRow, read_domains, write_domains
from triaxis.model.times import DAY

# One stray mention does not wake a domain.
_USES_TO_WAKE = 3


def record_uses(connection: Connection, owner: int, uses: Iterable[tuple[int, int]], *, days: float) -> Counter[str]:
    """Note that domains were used at some times, and count those that went dormant or woke.

    Idleness is measured from the user's latest use of any domain, so a user who was away finds things as they were.
    """
    times: defaultdict[int, list[int]] = defaultdict(list)
    for domain, at in uses:
        times[domain].append(at)
    before = read_domains(connection, owner)
    latest = max((at for row in before for at in (row.used_at, *times[row.number])), default=0)
    events: Counter[str] = Counter()
    changed = []
    for old in before:
        new = _after(old, times[old.number], latest - int(days * DAY))
        if (new.dormant, new.used_at, new.stirs) != (old.dormant, old.used_at, old.stirs):
            changed.append(new)
        if new.dormant != old.dormant:
            events["dormant" if new.dormant else "woke"] += 1
    write_domains(connection, owner, changed)
    return events


def _after(row: DomainRow, times: Sequence[int], long_ago: int) -> DomainRow:
    used_at = max([row.used_at, *times])
    if not row.dormant:
        # A declared domain that was never used has not fallen out of use.
        return row._replace(used_at=used_at, dormant=0 < used_at < long_ago)
    stirs = (row.stirs if row.used_at >= long_ago else 0) + sum(at >= long_ago for at in times)
    sleeps = stirs < _USES_TO_WAKE
    return row._replace(used_at=used_at, dormant=sleeps, stirs=stirs if sleeps else 0)

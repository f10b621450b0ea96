"""Which memories a request may see."""

from itertools import islice

import numpy as np

from triaxis.arrays import Mask
from triaxis.ledger.rows import read_json
from triaxis.model.times import to_micros
from triaxis.model.where import Where
from triaxis.recall.request import Request
from triaxis.recall.working_set import Scope, WorkingSet

_FILTERS_KEPT = 16


def visible_rows(memories: WorkingSet, request: Request) -> Mask | None:
    """Apply expiry, `as_of` and `where`. `None` means every row, which spares the channels a pass."""
    masks = []
    if memories.first_expiry <= request.present:
        masks.append(memories["expires"] > request.present)
    if request.as_of is not None:
        masks.append(memories["at"] <= request.as_of)
    if where := request.where:
        masks.append(_accepted_scopes(memories, where)[memories["scope"]])
        if where.start:
            masks.append(memories["at"] >= to_micros(where.start))
        if where.end:
            masks.append(memories["at"] < to_micros(where.end))
    return np.logical_and.reduce(masks) if masks else None


def _accepted_scopes(memories: WorkingSet, where: Where) -> Mask:
    kept = memories.filter_results
    key = where.model_dump_json(exclude={"start", "end"})
    known = kept.pop(key, np.zeros(0, bool))
    if len(known) < len(memories.scopes):
        known = np.append(known, [_accepts(where, scope) for scope in islice(memories.scopes, len(known), None)])
    kept[key] = known
    if len(kept) > _FILTERS_KEPT:
        del kept[next(iter(kept))]
    return known


def _accepts(where: Where, scope: Scope) -> bool:
    choices = zip((where.layer, where.role, where.session_id, where.agent_id), scope, strict=False)
    return all(allowed is None or value in allowed for allowed, value in choices) and (
        not where.metadata or where.accepts_metadata(read_json(scope.metadata))
    )

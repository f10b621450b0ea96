"""Choosing the domains that a query activates, and the rows that the vector channel scans."""

import numpy as np

from triaxis.arrays import Floats, Ints, Mask
from triaxis.domains.focus import session_focus
from triaxis.domains.overlay import DomainMap
from triaxis.domains.route import Focus, Route
from triaxis.domains.routers import Router, chosen_router
from triaxis.errors import ConfigurationError
from triaxis.model.domains import Activation, domain_id
from triaxis.recall.channels.base import Search
from triaxis.recall.channels.time import AFTERWARDS, BEFOREHAND, MOST_PERIODS

_SURE = 0.25
_FOCUS_WEIGHT = 0.25
_MAIN_AND_ADJACENT = 4
# A large store's domains are narrow, so more of them are adjacent: as many as keep the scan within this share.
_REACH = 0.25
# Gathering rows costs more for each than scanning them all does.
_WORTH_GATHERING = 0.5


def route(search: Search, router: Router | None = None) -> Route:
    """Route a query, by the router that the settings name unless one was made beforehand."""
    if search.embedded is None or not search.memories.vectors.shape[1]:
        return Route()
    domains, focus = search.overlay(DomainMap), session_focus(search)
    if not domains.rows:
        return Route(focus=focus)
    router = router or chosen_router(search.services, search.memories.head, search.request)
    scores = np.asarray(router.scores(search, domains), np.float32)
    if scores.shape != (len(domains.rows),) or not np.isfinite(scores).all():
        raise ConfigurationError(f"The router {type(router).__name__} did not give each domain one finite score.")

    active = _active(search, domains, scores, focus)
    # What passes a filter may be far from the query and still the best there is.
    request = search.request
    fallback = bool(scores.max() < _SURE or request.where or request.as_of is not None)
    rows = _rows(search, domains, None if fallback else active)
    activation = Activation(
        domains=[domain_id(number) for number in domains.atlas.numbers[active].tolist()],
        fraction=1.0 if rows is None else len(rows) / len(search.memories),
        fallback=fallback,
    )
    return Route(activation, rows, domains, scores, focus)


def memberships(search: Search, row: int) -> dict[str, float]:
    """Return `Record.domains` for a row of the working set."""
    return search.overlay(DomainMap).membership(row)


def _active(search: Search, domains: DomainMap, scores: Floats, focus: Focus | None) -> Ints:
    """Return the main domain and the adjacent ones. Where the router is silent, those like the main one come first."""
    atlas = domains.atlas
    liking = scores if focus is None else scores + _FOCUS_WEIGHT * atlas.likeness(focus.vector)
    if scores.all():
        order = np.argsort(-liking)
    else:
        order = np.lexsort((-atlas.likeness(atlas.centroids[liking.argmax()]), -liking))
    if not search.memories.is_whole:
        return order[:_MAIN_AND_ADJACENT]
    sizes = domains.sizes()
    within_reach = np.count_nonzero(sizes[-1] + np.cumsum(sizes[order]) <= _REACH * len(search.memories))
    return order[: max(_MAIN_AND_ADJACENT, int(within_reach))]


def _rows(search: Search, domains: DomainMap, active: Ints | None) -> Ints | None:
    memories, visible = search.memories, search.visible
    if not memories.is_whole or len(memories) < search.services.settings.sparse_scan_from:
        return None
    if active is not None:
        rows = np.flatnonzero(_with_dated(search, domains.rows_in(active.tolist())))
        # Expiry can empty the active domains.
        if visible is None or np.count_nonzero(visible[rows]) >= search.request.depth:
            return rows if len(rows) <= _WORTH_GATHERING * len(memories) else None
    if visible is not None and np.count_nonzero(visible) <= _WORTH_GATHERING * len(memories):
        return np.flatnonzero(visible)
    return None


def _with_dated(search: Search, chosen: Mask) -> Mask:
    """Add the days that the query asks about, among which the time channel chooses by meaning."""
    at, event_start, event_end = (search.memories[name] for name in ("at", "event_start", "event_end"))
    for start, end in search.query.periods[:MOST_PERIODS]:
        chosen |= (at >= start - BEFOREHAND) & (at < end + AFTERWARDS)
        chosen |= (event_start < end) & (event_end > start)
    return chosen

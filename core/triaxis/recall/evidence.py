"""Running the channels over a working set, and gathering what they say about a shortlist."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from opentelemetry.trace import Span

from triaxis.arrays import Floats, Mask
from triaxis.errors import describe
from triaxis.recall.channels.base import Channel, Finding, Search
from triaxis.recall.channels.graph import search_graph
from triaxis.recall.channels.keyword import search_keywords
from triaxis.recall.channels.time import search_times
from triaxis.recall.channels.vector import search_vectors
from triaxis.recall.company import company_features
from triaxis.recall.gate import gate
from triaxis.recall.priors import prior_features
from triaxis.recall.ranking import Features, fitted_weights, weigh
from triaxis.recall.shortlist import Shortlist
from triaxis.telemetry import RECORD_COUNT, span

CHANNELS: dict[str, Channel] = {
    "vector": search_vectors,
    "keyword": search_keywords,
    "time": search_times,
    "graph": search_graph,
}


@dataclass(frozen=True)
class Evidence:
    """What the channels say, with one value for each shortlisted memory in every array."""

    search: Search
    shortlist: Shortlist
    features: Features
    intents: dict[str, float]
    scores: dict[str, Floats]
    """Each channel's own score."""
    shares: dict[str, Floats]
    """Each channel's share of the fitted ranker's score."""
    relevant: Mask


@contextmanager
def optional(name: str, degraded: dict[str, str]) -> Iterator[Span]:
    """Run a channel in its own span. If it fails, recall goes on without it and says so."""
    try:
        with span(f"channel.{name}") as current:
            yield current
    except Exception as error:
        degraded[name] = describe(error)


def gather(search: Search, degraded: dict[str, str]) -> Evidence | None:
    """Search every channel, and return `None` if none found anything."""
    findings: dict[str, Finding] = {}
    for name, channel in CHANNELS.items():
        if search.services.enabled(name):
            with optional(name, degraded) as current:
                if finding := channel(search, findings):
                    findings[name] = finding
                current.set_attribute(RECORD_COUNT, len(finding.nominees) if finding else 0)

    shortlist = Shortlist(search.memories, [finding.nominees for finding in findings.values()], search.visible)
    if not len(shortlist):
        return None
    signals = {name: finding.signals(shortlist) for name, finding in findings.items()}
    features = {name: said.features for name, said in signals.items()} | {"prior": prior_features(search, shortlist)}
    features["company"] = company_features(search, shortlist, features)
    scores = {name: finding.scores[shortlist.rows] for name, finding in findings.items()}
    intents = _intents(search, shortlist, findings)
    shares = weigh(features, intents, fitted_weights())
    ties = [said.tie for said in signals.values() if said.tie is not None]
    relevant = gate(shortlist, ties, np.sum(list(shares.values()), axis=0))
    return Evidence(search, shortlist, features, intents, scores, shares, relevant)


def _intents(search: Search, shortlist: Shortlist, findings: dict[str, Finding]) -> dict[str, float]:
    trust = search.embedded.reading.trust if search.embedded and "vector" in findings else 0.0
    intents = dict.fromkeys(["always", *search.query.intents], 1.0)
    return intents | {
        "no_vectors": 1 - trust,
        "names_speaker": float(bool(search.query.speakers)),
        # Notes and diaries have no questions and answers, so neighbours count differently there.
        "one_voice": float(np.ptp(shortlist["role"]) == 0 and np.ptp(shortlist["speaker"]) == 0),
    }

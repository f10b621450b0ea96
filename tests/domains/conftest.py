"""Stores whose memories fall into plain topics."""

import random
from importlib.metadata import EntryPoint

import pytest

from triaxis import plugins
from triaxis_eval.domains import topic_text


@pytest.fixture
def fill():
    """Add notes on some topics to Ana's memories, consolidate, and return what happened to her domains."""
    chance = random.Random(0)

    def fill(memory, *topics, each=12, **options):
        memory.add([topic_text(chance, topic) for topic in topics for _ in range(each)], user_id="ana", **options)
        [step] = [step for step in memory.consolidate().steps if step.name == "cluster"]
        assert step.error is None
        return step.counts

    return fill


@pytest.fixture
def register_router(monkeypatch):
    """Register a router as an installed package would."""

    def register(name, target):
        monkeypatch.setitem(plugins.registered("routers"), name, EntryPoint(name, target, "triaxis.routers"))

    return register

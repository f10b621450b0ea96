"""Stores on both databases, and steps that fail on demand."""

from types import SimpleNamespace

import pytest

from tests.servers.postgres import running_postgres
from triaxis import plugins
from triaxis.consolidation import outages, worker


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.xdist_group("postgres"))])
def place(request, folder):
    """An empty store's place, on each database."""
    return folder if request.param == "sqlite" else running_postgres().place()


@pytest.fixture
def install(monkeypatch):
    """Register a step under the name `theirs`."""
    return lambda step: monkeypatch.setitem(plugins.registered("steps"), "theirs", SimpleNamespace(load=lambda: step))


@pytest.fixture
def hurried(monkeypatch):
    """Shorten the worker's pauses."""
    monkeypatch.setattr(outages, "_LONGEST_PAUSE", 0.05)
    monkeypatch.setattr(worker, "_POLL_SECONDS", 0.02)

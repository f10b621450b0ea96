"""The servers, and a store that is on each database in turn."""

import pytest

from tests.servers.chroma import chroma  # noqa: F401
from tests.servers.postgres import postgres  # noqa: F401


@pytest.fixture(params=["folder", "postgres"])
def place(request, tmp_path):
    """A place with no store yet."""
    return tmp_path / "store" if request.param == "folder" else request.getfixturevalue("postgres").place()

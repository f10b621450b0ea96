"""A service over the test's store, and clients of it."""

import pytest
from starlette.testclient import TestClient

from triaxis_server import Grant, create_app

TOKEN = "a-token-that-is-long-enough"


@pytest.fixture
def connect(memory):
    """Return a client whose token has the grant that the keywords describe."""

    def connect(*, options=None, **grant):
        app = create_app(memory, tokens={TOKEN: Grant(**grant)}, **(options or {}))
        return TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {TOKEN}"})

    return connect


@pytest.fixture
def client(connect):
    """A client that reaches Ana alone, and may write."""
    return connect(user_id="ana")

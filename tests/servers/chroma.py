"""A real Chroma server for tests, started on loopback with `chroma run`. A test process has one."""

import os
import shutil
import signal
import sysconfig
from contextlib import suppress
from functools import cache

import httpx
import pytest

from tests.servers.local import LocalServer
from tests.servers.neo4j import unavailable


class Chroma(LocalServer):
    """A server that the tests may also wipe."""

    stop_signal, kill_signal = signal.SIGTERM, signal.SIGKILL

    def __init__(self, program):
        super().__init__("chroma")
        self._program = program
        self._process_options = {"env": os.environ | {"ANONYMIZED_TELEMETRY": "False"}}
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"chroma_url": self.url}

    def wipe(self):
        """Start again with no data."""
        self.kill()
        shutil.rmtree(self._home / "data")
        self.start()

    def _command(self):
        return [self._program, "run", "--path", self._home / "data", "--host", "127.0.0.1", "--port", str(self.port)]

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/api/v2/heartbeat", trust_env=False).is_success
        return False


@cache
def _server():
    if not (program := shutil.which("chroma", path=sysconfig.get_path("scripts"))):
        unavailable("The `chroma` command is needed: pip install chromadb")
    return Chroma(program)


def running_chroma():
    """Return the process's server, started again if it was stopped."""
    server = _server()
    server.start()
    return server


@pytest.fixture
def chroma():
    """The run's server. Open a store with `**chroma.settings`."""
    return running_chroma()

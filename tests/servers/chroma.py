"""A real Chroma server for tests, started on loopback with `chroma run`. A test process has one."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx
import pytest

from tests.servers.neo4j import unavailable

_START_SECONDS = 120


class Chroma:
    """A server that the tests may stop, kill, wipe and start again, with its port kept."""

    def __init__(self, program):
        self._program = program
        self._home = Path(tempfile.mkdtemp(prefix="triaxis-chroma-"))
        self._process = None
        self._creator = os.getpid()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"chroma_url": self.url}
        atexit.register(self._remove)

    def start(self):
        """Start the server if it is not running."""
        if self._process:
            return
        log = self._home / "log"
        command = [self._program, "run", "--path", self._home / "data", "--host", "127.0.0.1", "--port", str(self.port)]
        with log.open("w") as output:
            environment = os.environ | {"ANONYMIZED_TELEMETRY": "False"}
            self._process = subprocess.Popen(command, stdout=output, stderr=output, cwd=self._home, env=environment)
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def stop(self):
        """Ask the server to shut down."""
        self._end(signal.SIGTERM)

    def kill(self):
        """End the server as a crash would."""
        self._end(signal.SIGKILL)

    def wipe(self):
        """Start again with no data."""
        self.kill()
        shutil.rmtree(self._home / "data")
        self.start()

    def _end(self, how):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/api/v2/heartbeat", trust_env=False).is_success
        return False

    def _remove(self):
        if os.getpid() == self._creator:
            self.kill()
            shutil.rmtree(self._home, ignore_errors=True)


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

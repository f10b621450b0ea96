"""A real PostgreSQL for tests, started on loopback from the system's binaries.

A test process has one server, in which `place()` gives any number of empty stores.
"""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.servers.neo4j import unavailable

PASSWORD = "plumtree-4417"
_START_SECONDS = 120
# Killing the server loses nothing without fsync, since the system keeps what it was handed.
_OPTIONS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off", "max_connections": 300}


class Postgres:
    """A server that the tests may stop, kill and start again, with its data and its port kept."""

    def __init__(self, binaries):
        self._binaries = binaries
        self._home = Path(tempfile.mkdtemp(prefix="triaxis-postgres-"))
        self._process = None
        self._stores = count(1)
        self._creator = os.getpid()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://triaxis:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        atexit.register(self._remove)
        # PostgreSQL refuses to run as root.
        self._as = {"cwd": self._home} | ({"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {})
        if "user" in self._as:
            shutil.chown(self._home, "postgres", "postgres")
        (self._home / "password").write_text(PASSWORD)
        # A linguistic collation, as most servers have, shows up any query that counts on the order of bytes.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        access = ["--username=triaxis", "--pwfile=password", "--auth=scram-sha-256"]
        command = [binaries / "initdb", "--pgdata=data", "--no-sync", *locale, *access]
        done = subprocess.run(command, capture_output=True, text=True, **self._as)
        assert done.returncode == 0, done.stderr

    def place(self):
        """Return the URL of a store that does not exist yet."""
        return f"{self.url}?schema=store_{next(self._stores)}"

    def query(self, sql, parameters=None):
        """Run SQL, and return its rows."""
        with psycopg.connect(self.url, autocommit=True, connect_timeout=10) as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        """Start the server if it is not running."""
        if self._process:
            return
        log = self._home / "log"
        options = [f"--{name}={value}" for name, value in (_OPTIONS | {"port": self.port}).items()]
        with log.open("w") as output:
            command = [self._binaries / "postgres", "-D", "data", *options]
            self._process = subprocess.Popen(command, stdout=output, stderr=output, **self._as)
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def stop(self):
        """Shut the server down in good order, cutting its clients off."""
        self._end(signal.SIGINT)

    def kill(self):
        """End the server as a crash would: it must recover from its log. SIGKILL would leave its children behind."""
        self._end(signal.SIGQUIT)

    def _end(self, how):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return self.query("SELECT 1")
        return False

    def _remove(self):
        if os.getpid() == self._creator:
            self.kill()
            shutil.rmtree(self._home, ignore_errors=True)


@cache
def _server():
    installed = [*map(Path, filter(None, [shutil.which("initdb")])), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not installed:
        unavailable("PostgreSQL 15 or later is needed: apt-get install postgresql")
    return Postgres(installed[0].resolve().parent)


def running_postgres():
    """Return the process's server, started again if it was stopped."""
    server = _server()
    server.start()
    return server


@pytest.fixture
def postgres():
    """The run's server. Open a store with `open_memory(postgres.place())`."""
    return running_postgres()

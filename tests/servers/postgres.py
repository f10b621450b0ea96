"""A real PostgreSQL for tests, started on loopback from the system's binaries.

A test process has one server, in which `place()` gives any number of empty stores.
"""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.servers.local import LocalServer
from tests.servers.neo4j import unavailable

PASSWORD = "plumtree-4417"
# Killing the server loses nothing without fsync, since the system keeps what it was handed.
_OPTIONS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off", "max_connections": 300}


class Postgres(LocalServer):
    """A server that holds any number of stores."""

    # SIGQUIT makes it recover from its log, where SIGKILL would leave its children behind.
    stop_signal, kill_signal = signal.SIGINT, signal.SIGQUIT

    def __init__(self, binaries):
        super().__init__("postgres")
        self._binaries = binaries
        self._stores = count(1)
        self.url = f"postgresql://triaxis:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self._process_options = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self._process_options:
            shutil.chown(self._home, "postgres", "postgres")
        (self._home / "password").write_text(PASSWORD)
        # A linguistic collation, as most servers have, shows up any query that counts on the order of bytes.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        access = ["--username=triaxis", "--pwfile=password", "--auth=scram-sha-256"]
        command = [binaries / "initdb", "--pgdata=data", "--no-sync", *locale, *access]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self._home, **self._process_options)
        assert done.returncode == 0, done.stderr

    def place(self):
        """Return the URL of a store that does not exist yet."""
        return f"{self.url}?schema=store_{next(self._stores)}"

    def query(self, sql, parameters=None):
        """Run SQL, and return its rows."""
        with psycopg.connect(self.url, autocommit=True, connect_timeout=10) as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []

    def _command(self):
        options = [f"--{name}={value}" for name, value in (_OPTIONS | {"port": self.port}).items()]
        return [self._binaries / "postgres", "-D", "data", *options]

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return self.query("SELECT 1")
        return False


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

"""A real Neo4j for tests: the one at `TRIAXIS_TEST_NEO4J_URL`, or one fetched with Maven and started on loopback.

Import the `neo4j` fixture into a conftest. However many do, a run has one server.
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

VERSION = "5.26.30"

_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>triaxis</groupId><artifactId>neo4j-for-tests</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
  </dependencies>
</project>
"""
_CONFIGURATION = """
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.telemetry.enabled=false
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
client.allow_telemetry=false
dbms.security.auth_enabled=false
server.memory.pagecache.size=64m
db.tx_log.preallocate=false
"""
_JAVA_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
_START_SECONDS = 240


class Server:
    """A running Neo4j. Tests' stores have ids of their own, so they share it."""

    def __init__(self, url, user="neo4j", password=None):
        self.url = url
        self.settings = {"neo4j_url": url, "neo4j_user": user, "neo4j_password": password}
        self._auth = (user, password) if password else None

    def query(self, cypher, **parameters):
        """Run Cypher, and return the rows as dicts."""
        with (
            GraphDatabase.driver(self.url, auth=self._auth, telemetry_disabled=True) as driver,
            driver.session() as run,
        ):
            return run.run(cypher, parameters).data()

    def kill(self):
        unavailable("a Neo4j that was given by URL cannot be killed")

    def wipe(self):
        unavailable("a Neo4j that was given by URL is not wiped")

    def start(self):
        """Start the server if it is not running."""


class OwnServer(Server):
    """A Neo4j that the tests started, and so may kill and wipe."""

    def __init__(self, jars):
        self._jars = jars
        self._home = Path(tempfile.mkdtemp(prefix="triaxis-neo4j-"))
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self._home / "neo4j.conf").write_text(_CONFIGURATION.format(port=port))
        super().__init__(f"bolt://127.0.0.1:{port}")
        atexit.register(self._remove)

    def start(self):
        if self._process:
            return
        command = ["java", *_JAVA_OPTIONS, "-cp", f"{self._jars}/*", "org.neo4j.server.CommunityEntryPoint"]
        log = self._home / "console.log"
        with log.open("w") as output:
            places = [f"--home-dir={self._home}", f"--config-dir={self._home}"]
            self._process = subprocess.Popen([*command, *places], stdout=output, stderr=output)
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.25)

    def kill(self):
        """End the server as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def wipe(self):
        """Delete all data and constraints."""
        self.query("MATCH (node) DETACH DELETE node")
        for constraint in self.query("SHOW CONSTRAINTS YIELD name"):
            self.query(f"DROP CONSTRAINT {constraint['name']}")

    def _answers(self):
        try:
            return bool(self.query("RETURN 1"))
        except (DriverError, Neo4jError):
            return False

    def _remove(self):
        self.kill()
        shutil.rmtree(self._home, ignore_errors=True)


def unavailable(reason):
    """Skip the test, or fail it in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def _jars():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "triaxis" / f"neo4j-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "lib").exists():
            if not shutil.which("mvn"):
                unavailable("Maven is needed to fetch Neo4j; or set TRIAXIS_TEST_NEO4J_URL")
            (folder / "pom.xml").write_text(_POM)
            fetch = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=partial"]
            done = subprocess.run(fetch, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout
            (folder / "partial").rename(folder / "lib")
    return folder / "lib"


@cache
def _server():
    if url := os.environ.get("TRIAXIS_TEST_NEO4J_URL"):
        user = os.environ.get("TRIAXIS_TEST_NEO4J_USER", "neo4j")
        return Server(url, user, os.environ.get("TRIAXIS_TEST_NEO4J_PASSWORD"))
    if not shutil.which("java"):
        unavailable("Java 17 or 21 is needed to run Neo4j; or set TRIAXIS_TEST_NEO4J_URL")
    return OwnServer(_jars())


@pytest.fixture
def neo4j():
    """The run's server, started again if the last test killed it. Open a store with `**neo4j.settings`."""
    server = _server()
    server.start()
    return server

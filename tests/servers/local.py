"""A server process on loopback, in a temporary folder that goes when the tests end."""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

_START_SECONDS = 120


class LocalServer:
    """Tests may stop, kill and start it again, with its data and its port kept.

    A subclass sets `stop_signal` and `kill_signal`, and has `_command()`, `_process_options` and `_answers()`.
    """

    def __init__(self, name):
        self._home = Path(tempfile.mkdtemp(prefix=f"triaxis-{name}-"))
        self._process = None
        self._creator = os.getpid()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        atexit.register(self._remove)

    def start(self):
        """Start the server if it is not running."""
        if self._process:
            return
        log = self._home / "log"
        with log.open("w") as output:
            options = self._process_options
            self._process = subprocess.Popen(self._command(), stdout=output, stderr=output, cwd=self._home, **options)
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def stop(self):
        """Shut the server down in good order."""
        self._end(self.stop_signal)

    def kill(self):
        """End the server as a crash would."""
        self._end(self.kill_signal)

    def _end(self, how):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def _remove(self):
        if os.getpid() == self._creator:
            self.kill()
            shutil.rmtree(self._home, ignore_errors=True)

"""Helpers that the tests share."""

import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from zlib import crc32

import numpy as np


class Clock:
    """A clock that moves only when it is told to. Set `now`, or call `advance`."""

    def __init__(self, now=datetime(2025, 6, 15, 12, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class HashingEmbedder:
    """A fast embedder for which texts are alike when they share words. Another seed is another model."""

    def __init__(self, size=128, seed=0):
        self.name = f"hashing-{size}-{seed}"
        self.size = size
        self.seed = seed

    def embed_query(self, text):
        words = re.findall(r"\w+", text.lower()) or [""]
        return sum(np.random.default_rng([self.seed, crc32(word.encode())]).normal(size=self.size) for word in words)

    def embed_documents(self, texts):
        return [HashingEmbedder.embed_query(self, text) for text in texts]


def texts(records):
    """Return the texts of hits, or of a page's items."""
    return [record.text for record in records]


def listed(memory, user_id="ana", **where):
    """Return a user's records that pass a filter, oldest first. The layer is the episodic one unless given."""
    return memory.list(user_id=user_id, where={"layer": "episodic", **where}, limit=10_000).items[::-1]


def archived(memory, user_id="ana", **where):
    """Return a user's whole messages, oldest first."""
    return listed(memory, user_id, layer="archival", **where)


def episodes(memory, query, user_id="ana", *, where=None, **options):
    """Recall from the episodic layer alone, which consolidation adds nothing to."""
    return memory.recall(query, user_id=user_id, where={"layer": "episodic", **(where or {})}, **options).hits


def eventually(condition, seconds=30):
    """Wait for background work to make a condition true."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def run_python(code, *arguments):
    """Run code in another process, which can import `tests.support`, and return what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()

"""What the trials share: a cheap embedder, things to say, and processes that start quickly."""

import multiprocessing
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import shake_128
from multiprocessing.context import ForkServerContext
from random import Random
from typing import Any, NamedTuple

import numpy as np

from triaxis import Memory
from triaxis.arrays import Floats
from triaxis.model.health import Health

Figures = dict[str, object]

_SAYINGS = (
    "I live in {place}.",
    "My sister {name} moved to {place} last week.",
    "I like {thing} and I talked about it with {name}.",
    "When I am tired I go {pastime}.",
    "{name} showed me a book on {thing} in {place}.",
    "Yesterday we went {pastime} near {place}, and it rained.",
    "Could you find me a course on {thing}?",
)
_WORDS = {
    "place": ("Porto", "Ghent", "Leeds", "Osaka", "Quito", "Tartu", "Accra", "Perth"),
    "name": ("Marta", "Idris", "Chloe", "Ravi", "Noor", "Tomas"),
    "thing": ("pottery", "chess", "jazz", "sourdough", "astronomy", "ferns", "origami"),
    "pastime": ("running", "swimming", "sailing", "cycling", "climbing"),
}


class WordEmbedder:
    """Texts are alike when they share words. The vectors are the same in every process and every release."""

    def __init__(self, size: int = 64) -> None:
        self.name = f"words-{size}"
        self._size = size

    def embed_query(self, text: str) -> Floats:
        vector: Floats = np.sum([_vector(word, self._size) for word in re.findall(r"\w+", text.lower()) or [""]], 0)
        return vector

    def embed_documents(self, texts: Sequence[str]) -> list[Floats]:
        return [self.embed_query(text) for text in texts]


@lru_cache(4096)
def _vector(word: str, size: int) -> Floats:
    return np.frombuffer(shake_128(word.encode()).digest(size), np.uint8).astype(np.float32) - 127.5


class Store(NamedTuple):
    """Where a trial runs: a folder or a PostgreSQL URL, with the settings that name any other servers."""

    place: str
    settings: Mapping[str, Any] = {}

    def open(self, *, embedder: object = None, llm: object = None, **settings: Any) -> Memory:
        """Open the store, by default without background work."""
        settings = {"worker": False, "drain_seconds": 0, **self.settings, **settings}
        return Memory(self.place, embedder=embedder or WordEmbedder(), llm=llm, settings=settings)


def saying(chance: Random) -> str:
    """Return a sentence that gives the steps something to find."""
    return chance.choice(_SAYINGS).format(**{kind: chance.choice(words) for kind, words in _WORDS.items()})


def stored_texts(memory: Memory, user_id: str, layer: str = "archival") -> list[str]:
    """Return the text of all that a user has in a layer."""
    page = memory.list(user_id=user_id, where={"layer": layer}, limit=1000)
    texts = [record.text for record in page.items]
    while page.cursor:
        page = memory.list(user_id=user_id, where={"layer": layer}, limit=1000, cursor=page.cursor)
        texts += [record.text for record in page.items]
    return texts


def complaints(health: Health) -> list[str]:
    """Return what `triaxis doctor` would object to."""
    parts = [f"{name}: {check.detail}" for name, check in health.checks.items() if check.status not in ("ok", "off")]
    return parts + [f"{name}: {drift}" for name, drift in health.drift.items() if drift.users]


def processes() -> ForkServerContext:
    """Return a source of processes that have imported everything, and opened nothing."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["triaxis_eval.stress.warm"])
    return context

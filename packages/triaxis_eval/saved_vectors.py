"""An embedder that keeps its vectors on disk, so that repeated evaluations embed each text once."""

import sqlite3
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import numpy as np

from triaxis import OnnxEmbedder
from triaxis.extend import Floats

DEFAULT_FILE = Path.home() / ".cache" / "triaxis" / "vectors.sqlite3"


class SavedVectors:
    """The default embedder, with its documents' vectors saved in a file. Queries are always embedded afresh."""

    is_local = True

    def __init__(self, file: Path = DEFAULT_FILE) -> None:
        self._embedder = OnnxEmbedder()
        self._file = file
        self.name = self._embedder.name
        self.embed_query = self._embedder.embed_query
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, timeout=60)) as saved:
            saved.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

    def embed_documents(self, texts: list[str]) -> Floats:
        """Return the texts' vectors, computing those that were not saved."""
        keys = {text: blake2b(f"{self.name}:{text}".encode(), digest_size=16).digest() for text in texts}
        with closing(sqlite3.connect(self._file, timeout=60)) as saved, saved:
            found = {
                text: np.frombuffer(row[0], np.float32)
                for text, key in keys.items()
                for row in saved.execute("SELECT vector FROM vectors WHERE key = ?", [key])
            }
            missing = [text for text in keys if text not in found]
            found.update(zip(missing, self._embedder.embed_documents(missing), strict=True))
            saved.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[t], found[t].tobytes()) for t in missing])
        return np.array([found[text] for text in texts])

"""Zeroing the unallocated space in an SQLite file's pages.

When SQLite moves rows between pages, it leaves their bytes in the gap between a page's cell pointers and its cells.
`secure_delete` never reaches those copies, and `VACUUM` rewrites the whole file. SQLite reads nothing from a gap, so
zeroing one is safe beside readers and across a crash. See https://www.sqlite.org/fileformat2.html#b_tree_pages.
"""

import os
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np

MOST_PAGES = 2**25
"""Below this, a page that is not part of a tree begins with 0 or 1: the high byte of a page number."""

_INTERIOR, _LEAF = (2, 5), (10, 13)
_PAGES_PER_READ = 512

_open_files: WeakValueDictionary[tuple[int, int], "Pages"] = WeakValueDictionary()
_opening = Lock()


class Pages:
    """A process's one descriptor of a database file, which it closes when nobody holds this any more.

    Closing any descriptor drops all the process's locks on the file, so hold this for as long as any connection.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: FileIO | None = None

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    @staticmethod
    def of(path: Path) -> "Pages":
        """Return the file's instance, by whatever path it is named."""
        status = path.stat()
        with _opening:
            return _open_files.setdefault((status.st_dev, status.st_ino), Pages(path))

    def zero_gaps(self, page_size: int) -> None:
        """Zero every gap. The caller holds the write lock, and has copied the whole write-ahead log to the file."""
        file = self._file = self._file or FileIO(self._path, "r+")
        block, zeros = bytearray(page_size * _PAGES_PER_READ), memoryview(bytes(page_size))
        # The first page holds the file's header and the schema.
        for offset in range(page_size, os.fstat(file.fileno()).st_size, len(block)):
            file.seek(offset)
            for start, end in _gaps(block, (file.readinto(block) or 0) // page_size, page_size):
                if not block.startswith(zeros[: end - start], start):
                    file.seek(offset + start)
                    file.write(zeros[: end - start])
        os.fsync(file.fileno())


def _gaps(block: bytearray, count: int, page_size: int) -> Iterator[tuple[int, int]]:
    headers = np.frombuffer(block, np.uint8).reshape(-1, page_size)[:count, :8].astype(np.intp)
    is_interior, is_leaf = np.isin(headers[:, 0], _INTERIOR), np.isin(headers[:, 0], _LEAF)
    starts = np.where(is_interior, 12, 8) + 2 * (headers[:, 3] << 8 | headers[:, 4])
    ends = headers[:, 5] << 8 | headers[:, 6]
    pages = np.flatnonzero((is_interior | is_leaf) & (starts < ends) & (ends <= page_size))
    return zip((pages * page_size + starts[pages]).tolist(), (pages * page_size + ends[pages]).tolist(), strict=True)

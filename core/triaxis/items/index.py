"""Some items' vectors, terms and filtered fields, as arrays."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from triaxis.arrays import Floats, Mask, dots, with_room
from triaxis.items.filters import Test
from triaxis.items.ranking import Evidence, Query
from triaxis.items.values import decode, encode
from triaxis.recall.term_index import TermIndex

STORED_AS = "<f4"
_COLUMNS = {"id": np.int64, "namespace": np.int64, "length": np.int32, "present": bool, "searchable": bool}
# What Python spends beside the data itself, rounded up.
_INDEX_BYTES, _ROW_BYTES, _TERM_BYTES, _POSTING_BYTES, _DECODED_BYTES_PER_BYTE = 4096, 200, 200, 10, 16


class _Field:
    """One field of every row, with each distinct value kept once, and so tested once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._codes = array("i")
        self._code_of: dict[bytes, int] = {}
        self._distinct: list[Any] = []
        self.nbytes = 0

    def passes(self, test: Test, values: Sequence[bytes]) -> Mask:
        for value in values[len(self._codes) :]:
            field = decode(value).get(self._name)
            code = self._code_of.setdefault(encoded := encode(field), len(self._distinct))
            if code == len(self._distinct):
                self._distinct.append(field)
                self.nbytes += _ROW_BYTES + len(encoded) * (2 if isinstance(field, str) else _DECODED_BYTES_PER_BYTE)
            self._codes.append(code)
            self.nbytes += self._codes.itemsize
        passed: Mask = np.fromiter(map(test, self._distinct), bool, len(self._distinct))[np.array(self._codes)]
        return passed


class Index:
    """Rows are only added: a changed item gets a new one, and its old one is no longer present."""

    def __init__(self, generation: str | None, dimensions: int) -> None:
        self.generation = generation
        self.versions: dict[int, int] = {}
        """The last change that it reflects in each namespace."""
        self._row_of: dict[int, int] = {}
        self._columns = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._values: list[bytes] = []
        self._fields: dict[str, _Field] = {}
        self._terms = TermIndex()
        self._vectors = np.zeros((0, dimensions), np.float32)
        self._vector_rows = array("i")
        self._object_bytes = _INDEX_BYTES

    def __len__(self) -> int:
        return len(self._row_of)

    @property
    def nbytes(self) -> int:
        """An estimate of the memory in use."""
        parts: list[Any] = [self._vectors, *self._columns.values(), *self._fields.values()]
        return self._object_bytes + _ROW_BYTES * len(self.versions) + sum(int(part.nbytes) for part in parts)

    @property
    def is_mostly_stale(self) -> bool:
        """Whether starting again would more than halve it."""
        return len(self._values) > 2 * len(self) + 64

    def add(self, rows: Sequence[Any]) -> None:
        """Take in new and changed items."""
        self._drop([row.id for row in rows if row.id in self._row_of])
        first, end = len(self._values), len(self._values) + len(rows)
        self._columns = {name: with_room(column, end) for name, column in self._columns.items()}
        self._columns["id"][first:end] = [row.id for row in rows]
        self._columns["namespace"][first:end] = [row.namespace for row in rows]
        self._columns["searchable"][first:end] = [row.generation is not None for row in rows]
        self._columns["present"][first:end] = True
        for place, row in enumerate(rows, first):
            self._row_of[row.id] = place
            self._values.append(row.value)
            self._object_bytes += _ROW_BYTES + len(row.value)
            self._add_terms(place, row.terms)
            if row.vectors and row.generation == self.generation:
                self._add_vectors(place, row.vectors)

    def keep_only(self, ids: Iterable[int]) -> None:
        """Forget every other item."""
        self._drop(self._row_of.keys() - set(ids))

    def evidence(self, query: Query) -> Evidence:
        """Look a query up. The arrays returned are not changed afterwards."""
        columns = {name: column[: len(self._values)] for name, column in self._columns.items()}
        present = columns["present"]
        matches = present.copy()
        for name, test in query.where.items():
            matches &= self._fields.setdefault(name, _Field(name)).passes(test, self._values)
        which, rows, counts = self._terms.lookup(query.terms)
        kept = present[rows]
        cosines = self._cosines(query.vector)
        return Evidence(
            ids=columns["id"],
            namespaces=columns["namespace"],
            matches=matches,
            searchable=columns["searchable"] & present,
            embedded=cosines > -np.inf,
            lengths=columns["length"] * present,
            cosines=cosines,
            posting_terms=which[kept],
            posting_rows=rows[kept],
            posting_counts=counts[kept],
        )

    def _cosines(self, vector: Floats | None) -> Floats:
        cosines = np.full(len(self._values), -np.inf, np.float32)
        if vector is not None and self._vector_rows:
            np.maximum.at(cosines, np.array(self._vector_rows), dots(self._vectors[: len(self._vector_rows)], vector))
        return cosines

    def _add_terms(self, place: int, terms: str) -> None:
        words = terms.split()
        self._columns["length"][place] = len(words)
        self._object_bytes += sum(_POSTING_BYTES if self._terms.frequency(w) else _TERM_BYTES for w in set(words))
        self._terms.add(place, terms)

    def _add_vectors(self, place: int, data: bytes) -> None:
        vectors = np.frombuffer(data, STORED_AS).reshape(-1, self._vectors.shape[1])
        first = len(self._vector_rows)
        self._vector_rows.extend([place] * len(vectors))
        self._vectors = with_room(self._vectors, len(self._vector_rows))
        self._vectors[first : len(self._vector_rows)] = vectors

    def _drop(self, ids: Iterable[int]) -> None:
        self._columns["present"][[self._row_of.pop(item) for item in ids]] = False

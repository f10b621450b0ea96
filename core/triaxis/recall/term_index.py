"""An inverted index that grows one memory at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from triaxis.arrays import Ints


class TermIndex:
    """For each term, the rows that hold it and how often."""

    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))

    def add(self, row: int, terms: str) -> None:
        """Index a row's space-separated terms."""
        postings = self._postings
        for term, count in Counter(terms.split()).items():
            postings[term].extend((row, count))

    def frequency(self, term: str) -> int:
        """Return how many rows hold a term."""
        return len(self._postings.get(term, ())) // 2

    def lookup(self, terms: Iterable[str]) -> tuple[Ints, Ints, Ints]:
        """Return the postings of several terms as three arrays: the term's place, the row, and the count."""
        lists = [self._postings.get(term, b"") for term in terms]
        pairs = np.frombuffer(b"".join(lists), np.intc).astype(np.intp)
        return np.repeat(np.arange(len(lists)), [len(entries) // 2 for entries in lists]), pairs[::2], pairs[1::2]

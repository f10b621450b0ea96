"""The log of served predictions, written off the hot path."""

from contextlib import suppress
from threading import Lock

from cachetools import LRUCache

from triaxis.errors import StorageError
from triaxis.ledger.owners import Head
from triaxis.ledger.predictions import write_servings
from triaxis.model.predictions import Prediction
from triaxis.model.times import to_micros
from triaxis.recall.request import Request
from triaxis.services import Part, Services

_MOST_OWNERS = 10_000


class ServedPredictions(Part):
    """Buffers when each prediction was last served. Losing an entry costs one check at most."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._lock = Lock()
        self._times: LRUCache[int, dict[str, int]] = LRUCache(_MOST_OWNERS)

    def served(self, head: Head, request: Request, predictions: list[Prediction]) -> None:
        """Note that predictions were served. A reading of the past does not show that their situation arose."""
        if request.as_of is None:
            times = dict.fromkeys((prediction.id for prediction in predictions), to_micros(request.now))
            with self._lock:
                self._times.setdefault(head.owner, {}).update(times)

    def flush(self) -> None:
        with self._lock:
            times, self._times = self._times, LRUCache(_MOST_OWNERS)
        if times:
            with self.services.database.write() as connection:
                for owner, times_by_id in sorted(times.items()):
                    write_servings(connection, owner, times_by_id)

    def close(self) -> None:
        with suppress(StorageError):
            self.flush()

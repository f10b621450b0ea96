"""Each resident memory's weight and use, as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from triaxis.arrays import Ints, with_room
from triaxis.ledger.rows import Change
from triaxis.ledger.strength import read_usage
from triaxis.recall.working_set import Overlay, WorkingSet

# All zeros is a memory that was never served.
_FIELDS = np.dtype([("log_weight", np.float32), ("uses", np.float32), ("last_used", np.int64)])


class UsageOverlay(Overlay):
    """What feedback and use have done to each row."""

    listens = frozenset({Change.USED})

    def __init__(self, memories: WorkingSet) -> None:
        super().__init__(memories)
        self._usage = np.zeros(0, _FIELDS)

    @property
    def nbytes(self) -> int:
        return self._usage.nbytes

    def of(self, rows: Ints) -> NDArray[Any]:
        """Return these rows' `log_weight`, `uses` and `last_used`."""
        self._usage = with_room(self._usage, len(self.memories))
        return self._usage[rows]

    def update(self, connection: Connection, numbers: Sequence[int] | None) -> None:
        self._usage = with_room(self._usage, len(self.memories))
        for number, usage in read_usage(connection, self.memories.head.owner, numbers).items():
            if (row := self.memories.row_of.get(number)) is not None:
                self._usage[row] = np.log(usage.weight), usage.uses, usage.last_used

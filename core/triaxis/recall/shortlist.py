"""The memories worth ranking: the channels' nominees and the turns around them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triaxis.arrays import Floats, Ints, Mask
from triaxis.language.cues import Trait
from triaxis.recall.working_set import NO_ROW, WorkingSet


class Shortlist:
    """Candidate rows with their places in the conversation."""

    def __init__(self, memories: WorkingSet, nominees: Iterable[Ints], visible: Mask | None) -> None:
        self._memories = memories
        found = np.concatenate([np.zeros(0, np.intp), *nominees])
        # An answer often shares no word with the query, but follows a turn that does.
        following = memories["after"][found]
        rows = np.sort(np.concatenate([found, memories["before"][found], following, self._step("after", following)]))
        rows = rows[(rows != NO_ROW) & (rows != np.append(rows[1:], NO_ROW))]
        self.rows: Ints = rows if visible is None else rows[visible[rows]]

        before, after = self["before"], self["after"]
        self.around: Ints = np.array(
            [self.rows, before, after, self._step("before", before), self._step("after", after)]
        )
        """For each candidate: itself, the turns just before and after, and the turns two before and two after."""
        self.follows_question: Mask = (before != NO_ROW) & (memories["traits"][before] & Trait.QUESTION.value != 0)
        self.sessions: Ints = self["session"]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """Return a working-set column for the candidates."""
        return self._memories[column][self.rows]

    def in_conversation(self, scores: Floats) -> dict[str, Floats | Mask]:
        """Return a channel's scores for each candidate, the turns around it, and the best turn of its session."""
        own, before, after, two_before, two_after = scores[self.around]
        session_best = np.zeros(len(self._memories.sessions), np.float32)
        np.maximum.at(session_best, self.sessions, own)
        return {
            "own": own,
            "before": before,
            "question_before": before * self.follows_question,
            "after": after,
            "two_before": two_before,
            "two_after": two_after,
            "session_best": session_best[self.sessions],
        }

    def of_turn_before(self, values: Floats) -> Floats:
        """Given a value for each candidate, return that of the turn before it, or 0 if that is no candidate."""
        places = np.searchsorted(self.rows, self.around[1])
        return np.where(self.rows[places] == self.around[1], values[places], 0)

    def _step(self, direction: str, rows: Ints) -> Ints:
        return np.where(rows == NO_ROW, NO_ROW, self._memories[direction][rows])

"""Decay."""

from triaxis.consolidation.step import Batch, Step


class Decay(Step):
    """Not built yet."""

    def available(self) -> bool:
        return False

    def run(self, batch: Batch) -> None:
        raise NotImplementedError

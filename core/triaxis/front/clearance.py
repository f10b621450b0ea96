"""`reader`."""

from triaxis.errors import ConfigurationError, InvalidInputError
from triaxis.front.base import Front, async_twin
from triaxis.privacy.guard import Guard
from triaxis.privacy.reader import Clearance, Reader


class Clearing(Front):
    """Reading with a clearance."""

    def reader(self, clearance: Clearance | str = Clearance.RESTRICTED) -> Reader:
        """Return a view of this store that refuses writes.

        Args:
            clearance: With "restricted", results are copies with stand-ins for all detected personal data.
                With "full" they are as stored.
        """
        if clearance not in tuple(Clearance):
            raise InvalidInputError(f"clearance must be one of {', '.join(Clearance)}, not {clearance!r}")
        if clearance == Clearance.RESTRICTED and not self.settings.detector:
            raise ConfigurationError("A restricted reader needs a detector, and the setting `detector` is None.")
        return Reader(self, self._services.part(Guard), Clearance(clearance))

    areader = async_twin(reader)

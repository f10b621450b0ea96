"""The detector: cheap patterns first, and Presidio only for text that could hold something."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from triaxis import Settings
from triaxis.privacy import Finding
from triaxis_presidio import labels
from triaxis_presidio.credentials import find_credentials
from triaxis_presidio.prefilter import clues_in
from triaxis_presidio.text import plain, values_only

if TYPE_CHECKING:
    from triaxis_presidio.names import Names

_BY_PATTERN = {"CN_RESIDENT_ID", "IBAN_CODE", "US_ITIN", "UK_NINO", "EMAIL_ADDRESS", "IP_ADDRESS", "PHONE_NUMBER"}
_BY_MODEL = ["PERSON", "LOCATION"]


class PresidioDetector:
    """A `Detector` of cards, accounts, national ids, credentials and contact details, and with a model, of names."""

    def __init__(self, settings: Settings) -> None:
        self._model = settings.spacy_model
        self.types: Collection[str] = {*_BY_PATTERN, *labels.TYPES.values(), *(_BY_MODEL if self._model else ())}

    def detect(self, text: str) -> list[Finding]:
        """Return the findings in a text, which may overlap."""
        text = plain(text)
        values = values_only(text)
        found: list[Finding] = []
        if clues := clues_in(values):
            from triaxis_presidio.analysis import analyse

            found += analyse(text, values, clues)
        found += [*find_credentials(text), *labels.find_labelled(text)]
        return [*found, *self._names.find(text)] if self._names else found

    @cached_property
    def _names(self) -> "Names | None":
        if not self._model:
            return None
        from triaxis_presidio.names import Names

        return Names(self._model, _BY_MODEL)

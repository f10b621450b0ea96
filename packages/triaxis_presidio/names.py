"""Names and places, from a spaCy model that is already on this machine."""

from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import spacy
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import SpacyRecognizer

from triaxis import ConfigurationError
from triaxis.privacy import Finding

_ANY_LANGUAGE = "xx"
# A model needs about a gigabyte for each 100,000 characters that it reads at once.
_PIECE, _OVERLAP = 10_000, 200


class Names:
    """Finds the entities that a model knows."""

    def __init__(self, model: str, types: list[str]) -> None:
        # Presidio would download and install a missing model.
        if not (spacy.util.is_package(model) or Path(model).is_dir()):
            raise ConfigurationError(f"setting spacy_model: {model!r} is neither an installed model nor a folder.")
        self._engine = SpacyNlpEngine([{"lang_code": _ANY_LANGUAGE, "model_name": model}])
        self._engine.load()
        self._recogniser = SpacyRecognizer(supported_entities=types)
        self._types = types
        self._lock = Lock()

    def find(self, text: str) -> Iterator[Finding]:
        """Find names and places."""
        for start in range(0, len(text), _PIECE):
            piece = text[start : start + _PIECE + _OVERLAP]
            with self._lock:
                read = self._engine.process_text(piece, _ANY_LANGUAGE)
            for found in self._recogniser.analyze(piece, self._types, read):
                yield Finding(start + found.start, start + found.end, found.entity_type)

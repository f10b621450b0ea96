"""The words of the memories that Triaxis writes itself."""

from typing import Any

from triaxis.language.tables import tables
from triaxis.language.terms import language_of


def wording_for(quoted: str) -> dict[str, Any]:
    """Return the templates in the language of the text that they will quote, or else in English."""
    by_language = tables("wording")
    return by_language.get(language_of(quoted) or "", by_language["en"])

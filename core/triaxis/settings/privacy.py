"""Settings for personal data."""

from enum import StrEnum

from pydantic import BaseModel, SecretStr


class Policy(StrEnum):
    """What happens to one type of personal data on its way into memory."""

    MARK = "mark"
    """Keep it, and report it."""
    MASK = "mask"
    """Put its type in its place: `[CREDIT_CARD]`."""
    ANONYMISE = "anonymise"
    """Put a stand-in in its place, the same for the same value and user: `[PERSON_kqzfwbna]`."""


class PrivacySettings(BaseModel):
    """Part of `Settings`."""

    detector: str | None = "presidio"
    """What finds personal data. With `None`, text is stored as it comes."""
    pii_policies: dict[str, Policy] = {}
    """Policies by type. Types left out are marked if they are contact details, names or places, and else masked."""
    spacy_model: str | None = None
    """An installed spaCy model, or its folder, with which names and places are found too."""
    stand_in_key: SecretStr | None = None
    """The secret that stand-ins are made with. By default a random one is kept in the store."""

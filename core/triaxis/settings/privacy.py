"""Settings for personal data."""

from pydantic import BaseModel


class PrivacySettings(BaseModel):
    """Part of `Settings`."""

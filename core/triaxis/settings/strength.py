"""Settings for decay and feedback."""

from pydantic import BaseModel


class StrengthSettings(BaseModel):
    """Part of `Settings`."""

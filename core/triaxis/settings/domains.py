"""Settings for the domain axis."""

from pydantic import BaseModel


class DomainSettings(BaseModel):
    """Part of `Settings`."""

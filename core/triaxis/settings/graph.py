"""Settings for the memory graph."""

from pydantic import BaseModel


class GraphSettings(BaseModel):
    """Part of `Settings`."""

"""Settings for the optional LLM."""

from pydantic import BaseModel


class LlmSettings(BaseModel):
    """Part of `Settings`."""

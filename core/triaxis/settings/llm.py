"""Settings for consolidation and its optional LLM."""

from pydantic import BaseModel, PositiveFloat, PositiveInt, SecretStr


class LlmSettings(BaseModel):
    """Part of `Settings`."""

    llm_url: str | None = None
    """The base URL of an OpenAI-compatible endpoint, such as `http://localhost:11434/v1`."""
    llm_model: str | None = None
    """The model to ask for there."""
    llm_key: SecretStr | None = None
    """Its API key."""
    llm_seconds: PositiveFloat = 60.0
    """How long to wait for the endpoint's reply."""
    llm_attempts: PositiveInt = 3
    """How often a request is made before the work is done without the LLM."""
    llm_prompts: dict[str, str] = {}
    """Instructions to use in place of the built-in ones, by task."""

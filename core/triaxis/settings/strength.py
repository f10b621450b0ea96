"""Settings for decay and feedback."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from triaxis.model.axes import Layer

_STABILITY_DAYS = {Layer.EPISODIC: 30.0, Layer.SEMANTIC: 730.0, Layer.PERSONAL: 3650.0, Layer.PROCEDURAL: 3650.0}
_ByLayer = Annotated[dict[Layer, PositiveFloat], AfterValidator(lambda given: _STABILITY_DAYS | given)]


class StrengthSettings(BaseModel):
    """Part of `Settings`."""

    stability_days: _ByLayer = _STABILITY_DAYS
    """How long an ordinary, unused memory takes to fade to 1/e. Layers that are left out keep their defaults."""
    reflections_per_day: NonNegativeInt = 5
    """The most reflections that feedback makes for one user in 24 hours."""
    recall_log_size: PositiveInt = 200
    """How many of each user's latest recalls can be given feedback."""
    llm_arousal: bool = False
    """Let the LLM rate the feeling in users' statements, at one more call for each batch of them."""

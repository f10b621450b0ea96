"""Language-specific words and patterns: one folder per topic, one TOML file per language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def tables(topic: str) -> dict[str, dict[str, Any]]:
    """Return a topic's tables by language code."""
    found = sorted(files(__name__).joinpath(topic).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in found}

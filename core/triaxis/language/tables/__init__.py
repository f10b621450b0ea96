"""Language-specific words and patterns: one folder per topic, one TOML file per language."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


@cache
def tables(topic: str) -> dict[str, dict[str, Any]]:
    """Return a topic's tables by language code."""
    found = sorted(files(__name__).joinpath(topic).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in found}


def expand(source: str, words: Mapping[str, str]) -> str:
    """Turn a table's entry into a pattern: its lines are alternatives, and `{name}` stands for one of `words`."""
    alternatives = "|".join(source.strip("\n").splitlines())
    return _REFERENCE.sub(lambda found: f"(?:{expand(words[found[1]], words)})", alternatives)

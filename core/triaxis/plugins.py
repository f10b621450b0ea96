"""Backends and consolidation steps are found through entry points, ours like anyone else's."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from triaxis.errors import ConfigurationError


@cache
def registered(group: str) -> dict[str, EntryPoint]:
    """Return the entry points of `triaxis.<group>` by name."""
    return {point.name: point for point in entry_points(group=f"triaxis.{group}")}


def load(group: str, name: str) -> Any:
    """Import one plugin."""
    points = registered(group)
    if name not in points:
        raise ConfigurationError(f"No plugin {name!r} in triaxis.{group}. Installed: {', '.join(sorted(points))}.")
    return points[name].load()

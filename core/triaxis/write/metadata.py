"""Checking and encoding a caller's metadata."""

import math
from collections.abc import Mapping
from typing import Any

import orjson

from triaxis.errors import InvalidInputError, LimitError
from triaxis.settings import Limits


def encode_metadata(metadata: object, limits: Limits) -> str | None:
    """Return metadata as JSON, with sorted keys so that equal metadata is equal text."""
    if metadata is None:
        return None
    if not isinstance(metadata, Mapping):
        raise InvalidInputError(f"metadata must be a dict, not {type(metadata).__name__}")
    _check_shape(metadata, limits)
    try:
        encoded = orjson.dumps(dict(metadata), option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise InvalidInputError(f"metadata must be JSON: {error}") from None
    if len(encoded) > limits.metadata_bytes:
        raise _too_large(limits)
    return encoded.decode() if metadata else None


def _check_shape(metadata: object, limits: Limits) -> None:
    level: list[Any] = [metadata]
    for _ in range(limits.metadata_depth):
        values: list[object] = []
        for container in level:
            values += container.values() if isinstance(container, Mapping) else container
            if len(values) > limits.metadata_bytes:
                raise _too_large(limits)
        if any(isinstance(value, float) and not math.isfinite(value) for value in values):
            raise InvalidInputError("metadata must be JSON, which has no NaN or infinity")
        if not (level := [value for value in values if isinstance(value, Mapping | list | tuple)]):
            return
    raise LimitError(f"metadata is nested more than {limits.metadata_depth} deep (limits.metadata_depth).")


def _too_large(limits: Limits) -> LimitError:
    return LimitError(f"metadata takes more than {limits.metadata_bytes:,} bytes as JSON (limits.metadata_bytes).")

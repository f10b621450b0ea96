"""The filter that `recall` and `list` apply before their limit."""

import operator
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, JsonValue, field_validator, model_validator

from triaxis.errors import InvalidInputError
from triaxis.model.axes import Layer, Role
from triaxis.model.checks import Id
from triaxis.model.times import Moment

_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


def _equal(value: object, wanted: object) -> bool:
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def _among(value: object, wanted: list[object]) -> bool:
    return any(_equal(value, option) for option in wanted)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[object, object], bool]:
    def test(value: object, bound: object) -> bool:
        comparable = isinstance(value, str) if isinstance(bound, str) else _is_number(value)
        return comparable and compare(value, bound)

    return test


_RANGES = {
    "$gt": _ordered(operator.gt),
    "$gte": _ordered(operator.ge),
    "$lt": _ordered(operator.lt),
    "$lte": _ordered(operator.le),
}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    **_RANGES,
    "$eq": _equal,
    "$ne": lambda value, wanted: not _equal(value, wanted),
    "$in": _among,
    "$nin": lambda value, wanted: not _among(value, wanted),
    "$contains": lambda value, wanted: isinstance(value, list) and _among(wanted, value),
}


class Where(BaseModel, frozen=True):
    """Conditions that must all hold. A field given several values matches any of them."""

    layer: Annotated[tuple[Layer, ...] | None, _OneOrMany] = None
    role: Annotated[tuple[Role, ...] | None, _OneOrMany] = None
    session_id: Annotated[tuple[Id, ...] | None, _OneOrMany] = None
    agent_id: Annotated[tuple[Id, ...] | None, _OneOrMany] = None
    start: Moment | None = None
    """The earliest `at`, inclusive."""
    end: Moment | None = None
    """The latest `at`, exclusive."""
    metadata: dict[str, JsonValue] | None = None
    """Values to equal, or operators: `$eq $ne $gt $gte $lt $lte $in $nin $contains`. Dicts nest."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, value: object) -> object:
        if isinstance(value, Mapping) and (unknown := [key for key in value if key not in cls.model_fields]):
            raise InvalidInputError(
                f"unknown field {unknown[0]!r}; use {', '.join(cls.model_fields)}, with your own keys under metadata"
            )
        return value

    @field_validator("metadata")
    @classmethod
    def _check_metadata(cls, value: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        _check_operators(value or {})
        return value

    def accepts_metadata(self, metadata: Mapping[str, Any]) -> bool:
        """Say whether a memory's metadata meets the metadata conditions."""
        return not self.metadata or _matches(metadata, self.metadata)


def _check_operators(conditions: Mapping[str, Any]) -> None:
    for key, wanted in conditions.items():
        if key not in _OPERATORS and (key.startswith("$") or f"${key}" in _OPERATORS):
            raise InvalidInputError(f"unknown operator {key!r}; use one of {' '.join(_OPERATORS)}")
        if key in ("$in", "$nin") and not isinstance(wanted, list):
            raise InvalidInputError(f"{key} needs a list")
        if key in _RANGES and not (isinstance(wanted, str) or _is_number(wanted)):
            raise InvalidInputError(f"{key} needs a number or a string")
        if key not in _OPERATORS and isinstance(wanted, dict):
            _check_operators(wanted)


def _matches(value: object, condition: object) -> bool:
    if not isinstance(condition, dict) or not condition:
        return _equal(value, condition)
    return all(
        _OPERATORS[key](value, wanted)
        if key in _OPERATORS
        else _matches(value.get(key) if isinstance(value, Mapping) else None, wanted)
        for key, wanted in condition.items()
    )

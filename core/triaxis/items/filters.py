"""Filters on items' values: equality, nested shapes, and `$eq $ne $gt $gte $lt $lte`."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from triaxis.errors import InvalidInputError

Test = Callable[[Any], bool]
Filter = Mapping[str, Test]
"""A test for each top-level field. A missing field reads as `None`."""


def _ordered(compare: Callable[[Any, Any], bool], value: Any, bound: Any) -> bool:
    """Text that spells a number counts as that number. What cannot be compared does not match."""
    if isinstance(value, str) or isinstance(bound, str):
        with suppress(TypeError, ValueError, OverflowError):
            value, bound = float(value), float(bound)
    try:
        return compare(value, bound)
    except (TypeError, ArithmeticError):
        return False


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": partial(_ordered, operator.gt),
    "$gte": partial(_ordered, operator.ge),
    "$lt": partial(_ordered, operator.lt),
    "$lte": partial(_ordered, operator.le),
}


def compile_filter(where: Mapping[str, Any]) -> Filter:
    """Check a filter, so that a mistake in it shows even when there is nothing to test."""
    if not isinstance(where, Mapping):
        raise InvalidInputError(f"A filter must be a dict, not {type(where).__name__}.")
    return {field: _test(wanted) for field, wanted in where.items()}


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list | tuple):
        tests = [_test(inner) for inner in wanted]
        return lambda value: (
            isinstance(value, list | tuple) and len(value) == len(tests) and all(map(operator.call, tests, value))
        )
    if not isinstance(wanted, Mapping):
        return partial(operator.eq, wanted)
    if not any(str(key).startswith("$") for key in wanted):
        fields = compile_filter(wanted)
        return lambda value: isinstance(value, dict) and all(test(value.get(name)) for name, test in fields.items())
    if unknown := [name for name in wanted if name not in _OPERATORS]:
        raise InvalidInputError(f"Unknown filter operator {str(unknown[0])[:40]!r}; use {', '.join(_OPERATORS)}.")
    return lambda value: all(_OPERATORS[name](value, bound) for name, bound in wanted.items())

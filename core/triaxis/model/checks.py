"""Checks on callers' arguments. Their errors name the cause and never quote content."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from triaxis.errors import InvalidInputError, LimitError

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_ID_CHARS = 512
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def identifier(value: object, name: str = "an id") -> str:
    """Check an id. Ids are opaque: nothing in them is trimmed, folded or interpreted."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{name} must be a string, not {type(value).__name__}")
    if not value.strip():
        raise InvalidInputError(f"{name} must not be empty")
    if len(value) > MAX_ID_CHARS:
        raise LimitError(f"{name} has {len(value):,} characters; the limit is {MAX_ID_CHARS}")
    if _UNSTORABLE.search(value):
        raise InvalidInputError(f"{name} contains a NUL or a lone surrogate")
    return value


def optional_identifier(value: object, name: str) -> str | None:
    """Check an id that may be left out."""
    return None if value is None else identifier(value, name)


Id = Annotated[str, BeforeValidator(lambda value: identifier(value))]


def clean_text(value: object, name: str) -> str:
    """Check free text, and put U+FFFD for each NUL or lone surrogate, which databases and tokenizers refuse."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{name} must be a string, not {type(value).__name__}")
    return _UNSTORABLE.sub("\ufffd", value)


def count(value: object, name: str, *, most: int) -> int:
    """Check a positive whole number."""
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise InvalidInputError(f"{name} must be a whole number of at least 1, not {value!r}")
    if value > most:
        raise LimitError(f"{name} is {value:,}; the limit is {most:,}")
    return value


def parse(model: type[ModelT], value: Any, name: str) -> ModelT:
    """Validate with pydantic, whose own error would quote the input."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    cause = problem.get("ctx", {}).get("error")
    kind = type(cause) if isinstance(cause, InvalidInputError) else InvalidInputError
    raise kind(f"{'.'.join([name, *map(str, problem['loc'])])}: {cause or problem['msg']}")

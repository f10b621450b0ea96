"""Quick, exact ways to tell whether a value has changed, and to copy a message.

A print is a value's type and bytes that only an equal value has. Unlike `==`, it tells 1 from 1.0 and `True`.
Only plain data and messages that hold plain data have one.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ormsgpack
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import BaseModel

# Subclasses are left out, since they may have state beyond their fields.
MESSAGES = frozenset({HumanMessage, AIMessage, ToolMessage, SystemMessage, ChatMessage})

_MUTABLE = (dict, list, bytearray)
# Refuse every type that would not come back as itself.
_EXACT = (
    ormsgpack.OPT_PASSTHROUGH_DATACLASS
    | ormsgpack.OPT_PASSTHROUGH_DATETIME
    | ormsgpack.OPT_PASSTHROUGH_ENUM
    | ormsgpack.OPT_PASSTHROUGH_SUBCLASS
    | ormsgpack.OPT_PASSTHROUGH_TUPLE
    | ormsgpack.OPT_PASSTHROUGH_UUID
)
_get_extra = vars(BaseModel)["__pydantic_extra__"].__get__
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def print_value(value: Any) -> tuple[Any, bytes] | None:
    """Return a value's print, if it has one."""
    kind = type(value)
    return _pack(kind, [value.__dict__, value.__pydantic_extra__] if kind in MESSAGES else value)


def print_messages(items: Sequence[Any]) -> tuple[Any, bytes] | None:
    """Return one print for several messages, if each has one."""
    kinds = list(map(type, items))
    if not MESSAGES.issuperset(kinds):
        return None
    return _pack(kinds, [*map(vars, items), *map(_get_extra, items)])


def copier(message: BaseMessage) -> Callable[[], BaseMessage]:
    """Return a maker of deep copies of a message that has a print, many times faster than `model_copy`."""
    kind, given, make_extra = type(message), set(message.model_fields_set), _maker(message.__pydantic_extra__)
    makers = [(name, _maker(value)) for name, value in vars(message).items() if isinstance(value, _MUTABLE)]
    constants = vars(message) | {name: None for name, _ in makers}

    def copy() -> BaseMessage:
        fields = constants.copy()
        for name, make in makers:
            fields[name] = make()
        new = object.__new__(kind)
        _set_fields(new, fields)
        _set_extra(new, make_extra())
        _set_given(new, given.copy())
        _set_private(new, None)
        return new

    return copy


def _maker(value: Any) -> Callable[[], Any]:
    return partial(ormsgpack.unpackb, ormsgpack.packb(value)) if value else type(value)


def _pack(kind: Any, content: Any) -> tuple[Any, bytes] | None:
    try:
        return kind, ormsgpack.packb(content, option=_EXACT)
    except ormsgpack.MsgpackEncodeError:
        return None

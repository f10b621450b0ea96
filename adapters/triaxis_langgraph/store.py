"""LangGraph's key-value store, on a `Memory`."""

import asyncio
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from itertools import groupby, islice, takewhile
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
    validate_op_namespace,
)

from triaxis import InvalidInputError, Memory
from triaxis.items import Namespace, Put, whole_text
from triaxis_langgraph.store_owners import owner_of

_WHOLE_VALUE = "$"
_LONGEST_MINUTES = timedelta.max.days


class TriaxisStore(BaseStore):
    """A LangGraph store whose search ranks by meaning and keywords. Its items never enter `Memory.recall`.

    Example:
        >>> graph = builder.compile(store=TriaxisStore(memory))
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Memory,
        *,
        index: IndexConfig | None = None,
        ttl: TTLConfig | None = None,
        owner: Callable[[Namespace], str | None] = owner_of,
    ) -> None:
        """Keep items in a `Memory`.

        Args:
            memory: Where the items are kept, and whose embedder searches them.
            index: Its `fields` are searched unless a put names others. The default is the whole value.
            ttl: Its `default_ttl` (minutes) and `refresh_on_read` apply. Expired items need no sweeping.
            owner: Gives the id of the user whose namespace it is, or `None`.
        """
        if index and index.get("embed") is not None:
            warnings.warn("TriaxisStore uses Memory(embedder=...), not index['embed'].", stacklevel=2)
        self.ttl_config = ttl
        self._items = memory.items
        self._fields = (index or {}).get("fields") or [_WHOLE_VALUE]
        self._owner = owner

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run the reads, then all the writes in one transaction. Results keep the order of the operations."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        puts = [self._put(op) for op in ops if isinstance(op, PutOp)]
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        self._items.write(puts)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run `batch` on a thread."""
        return await asyncio.to_thread(self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Delete expired items now, which every operation also does, and return how many there were."""
        return self._items.sweep()

    def _put(self, op: PutOp) -> Put:
        fields = self._fields if op.index is None else op.index or []
        if isinstance(fields, str) or not isinstance(fields, Sequence):
            raise InvalidInputError("index must be None, False or a list of field paths.")
        if op.ttl is not None and not (isinstance(op.ttl, int | float) and op.ttl >= 0):
            raise InvalidInputError(f"ttl must be a number of minutes of at least 0, not {op.ttl!r}")
        ttl = None if op.ttl is None else timedelta(minutes=min(op.ttl, _LONGEST_MINUTES))
        owner = self._owner(op.namespace) if op.namespace and op.value is not None else None
        return Put(op.namespace, op.key, op.value, texts=partial(_texts, fields), ttl=ttl, user_id=owner)

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp(namespace, key, refresh):
                if (item := self._items.get(namespace, key, refresh=refresh)) is None:
                    return None
                return Item(**{name: getattr(item, name) for name in Item.__slots__})
            case SearchOp(prefix, where, limit, offset, query, refresh):
                found = self._items.search(
                    prefix, query=query, where=where, limit=limit, offset=offset, refresh=refresh
                )
                return [SearchItem(*item) for item in found]
            case ListNamespacesOp():
                return self._list(op)
        raise InvalidInputError(f"Unknown store operation: {type(op).__name__}")

    def _list(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        if min(op.limit, op.offset, op.max_depth or 0) < 0:
            raise InvalidInputError("limit, offset and max_depth must be at least 0.")
        if any(condition.match_type not in ("prefix", "suffix") for condition in conditions):
            raise InvalidInputError("match_type must be 'prefix' or 'suffix'.")
        prefix = next((condition.path for condition in conditions if condition.match_type == "prefix"), ())
        candidates = self._items.namespaces(tuple(takewhile("*".__ne__, prefix)))
        matching = (found for found in candidates if all(_fits(found, condition) for condition in conditions))
        distinct = (cut for cut, _ in groupby(found[: op.max_depth] for found in matching))
        return list(islice(islice(distinct, op.offset, None), op.limit))


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(wanted in ("*", label) for wanted, label in pairs)


def _texts(fields: Sequence[str], value: Mapping[str, Any]) -> Iterable[str]:
    for field in fields:
        yield from whole_text(value) if field == _WHOLE_VALUE else get_text_at_path(_as_json(value), field)


def _as_json(value: Any) -> Any:
    """LangGraph's field paths read only JSON's types."""
    if isinstance(value, Mapping):
        return {str(key): _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(inner) for inner in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)

"""Random operations on TriaxisStore, beside LangGraph's InMemoryStore."""

from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from tests.support import HashingEmbedder
from triaxis import Memory
from triaxis_langgraph.store import TriaxisStore


class Reference(InMemoryStore):
    """InMemoryStore, less the empty namespaces that its reads and deletions leave behind."""

    def _drop_empty(self):
        for namespace in [namespace for namespace, items in self._data.items() if not items]:
            del self._data[namespace]

    def _handle_list_namespaces(self, op):
        self._drop_empty()
        return super()._handle_list_namespaces(op)

    def _apply_put_ops(self, put_ops):
        self._drop_empty()
        super()._apply_put_ops(put_ops)
        self._drop_empty()


labels = st.sampled_from(["a", "A", "a_", "a%", "é"])
namespaces = st.sampled_from([("a",), ("a", "a")]) | st.lists(labels, min_size=1, max_size=3).map(tuple)
prefixes = st.sampled_from([(), ("a",)]) | namespaces
keys = st.sampled_from(["k", "K", "", "k\0"])
numbers = st.sampled_from([0, 1, 2, 1.5, True, "2"])
loose = st.sampled_from([None, "x", 1, [1, 2], (1, 2), {"b": 1}, {"b": {"c": 2}}, {}])
words = st.sampled_from(["bees", "red bees", "金沢", ""])
values = st.fixed_dictionaries({"n": numbers}, optional={"any": loose, "text": words})
ranges = st.dictionaries(st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), numbers, min_size=1, max_size=2)
equalities = st.dictionaries(st.sampled_from(["$eq", "$ne"]), loose, min_size=1)
filters = st.none() | st.fixed_dictionaries({}, optional={"n": numbers | ranges, "any": loose | equalities})
patterns = st.lists(labels | st.just("*"), min_size=1, max_size=2).map(tuple)
conditions = st.lists(st.builds(MatchCondition, st.sampled_from(["prefix", "suffix"]), patterns), max_size=2).map(tuple)
limits, offsets = st.sampled_from([100, 0, 1, 3]), st.integers(0, 2)
puts = st.builds(PutOp, namespaces, keys, values, st.sampled_from([None, False, ["text"]]), st.none())
ops = st.one_of(
    puts,
    st.builds(PutOp, namespaces, keys, st.none(), st.none(), st.none()),
    st.builds(GetOp, namespaces, keys),
    st.builds(SearchOp, prefixes, filters, limits, offsets, st.none()),
    st.builds(SearchOp, prefixes, filters, st.just(1000), st.just(0), st.just("bees")),
    st.builds(ListNamespacesOp, conditions, st.none() | st.integers(0, 3), limits, offsets),
)
batches = st.lists(st.lists(ops, max_size=4) | st.lists(puts, min_size=3, max_size=6), min_size=4, max_size=12)
EVERYTHING = [SearchOp((), limit=1000), SearchOp((), limit=1000, query="bees"), ListNamespacesOp()]


def comparable(op, result):
    if isinstance(op, GetOp):
        return result and (result.namespace, result.key, repr(result.value))
    if isinstance(op, SearchOp):
        found = [(item.namespace, item.key, repr(item.value)) for item in result]
        return sorted(found) if op.query else found
    return result


@pytest.mark.parametrize("cache_bytes", [2**24, 0])
@settings(max_examples=30)
@given(batches)
def test_random_operations_equal_the_in_memory_store(cache_bytes, batches):
    options = {"worker": False, "cache_bytes": cache_bytes}
    with TemporaryDirectory() as folder, Memory(folder, embedder=HashingEmbedder(16), settings=options) as memory:
        ours, theirs = TriaxisStore(memory), Reference()
        for batch in batches:
            for each in (batch, EVERYTHING):
                got, expected = (list(map(comparable, each, store.batch(each))) for store in (ours, theirs))
                assert got == expected


text = st.text(st.characters(), max_size=4) | st.sampled_from(["$", "\ud83d\ude00", "\0"])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**80), 2**80),
    st.floats(),
    text,
    st.binary(max_size=4),
    st.datetimes(timezones=st.none() | st.timezones()),
    st.dates(),
    st.times(),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.uuids(),
)
anything = st.recursive(
    scalars | st.sets(st.integers(), max_size=1) | st.frozensets(text, max_size=1),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(text | st.integers(), inner),
    max_leaves=8,
)


@given(key=text, value=st.dictionaries(text, anything, max_size=3))
def test_values_round_trip_exactly(memory, key, value):
    store = TriaxisStore(memory, index={"fields": ["$", "*"]})
    store.put(("a",), key, value)
    item = store.get(("a",), key)
    assert (item.key, repr(item.value)) == (key, repr(value))

"""Random operations give the same results on TriaxisSaver as on LangGraph's InMemorySaver."""

from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import TranscriptConflictError
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.types import ERROR, RESUME, _DeltaSnapshot, _TranscriptEntry, _TranscriptWrite

from triaxis import Memory
from triaxis_langgraph.saver import TriaxisSaver

THREADS = ["t", "T", "t%", "t'_/."]
CHANNELS = ["a", "b", "c"]
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)

scalars = st.sampled_from([None, 0, 1, True, 1.0, "", "x", "y" * 300, b"x", (1, 2)])
messages = st.builds(
    lambda kind, text, name, mark: kind(text, id=name, additional_kwargs={"mark": mark}),
    st.sampled_from([HumanMessage, AIMessage]),
    st.sampled_from(["hi", "bye"]),
    st.sampled_from([None, "1", "2"]),
    scalars,
)
nested = st.recursive(
    scalars | messages | st.integers(0, 150).map(lambda length: [str(n % 70) for n in range(length)]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "k", 1]), inner, max_size=3),
    max_leaves=6,
)
values = nested | nested.map(_DeltaSnapshot)
threads, picks, runs = st.sampled_from(THREADS), st.integers(0, 99), st.sampled_from(["r1", "r2", "r3"])
updates = st.dictionaries(st.sampled_from(CHANNELS), values, max_size=2)
outputs = st.lists(st.tuples(st.sampled_from([*CHANNELS, ERROR, RESUME]), values), max_size=3)
operations = st.one_of(
    st.tuples(st.just("start"), threads, st.sampled_from(["", "sub:1"]), updates, runs),
    st.tuples(st.just("extend"), picks, updates, runs),
    st.tuples(st.just("extend"), st.just(-1), updates, runs),
    st.tuples(st.just("write"), picks, outputs, st.sampled_from(["k1", "k2"]), st.sampled_from(["", "p", "~q"])),
    st.tuples(st.just("delete"), threads),
)


def checkpoint(number, channel_values, channel_versions):
    fixed = {"v": 4, "ts": "2020-01-01T00:00:00+00:00", "versions_seen": {}, "updated_channels": None}
    return {**fixed, "id": f"{number:04}", "channel_versions": channel_versions, "channel_values": channel_values}


def apply(saver, steps):
    """Run the steps, and return the configs of the checkpoints that remain."""
    stored = []

    def put(number, config, changes, run):
        parent = saver.get(config) if "checkpoint_id" in config["configurable"] else checkpoint(0, {}, {})
        versions = dict.fromkeys(changes, number)
        # `None` stands for a channel that was written and keeps no value, as a delta channel does.
        held = {name: value for name, value in (parent["channel_values"] | changes).items() if value is not None}
        child = checkpoint(number, held, parent["channel_versions"] | versions)
        stored.append(saver.put(config, child, {"step": number % 2, "run_id": run}, versions))

    for number, step in enumerate(steps, 1):
        match step:
            case ("start", thread, namespace, changes, run):
                put(number, {"configurable": {"thread_id": thread, "checkpoint_ns": namespace}}, changes, run)
            case ("extend", pick, changes, run) if stored:
                put(number, stored[pick % len(stored)], changes, run)
            case ("write", pick, writes, task, path) if stored:
                saver.put_writes(stored[pick % len(stored)], writes, task, path)
            case ("delete", thread):
                saver.delete_thread(thread)
                stored[:] = [config for config in stored if config["configurable"]["thread_id"] != thread]
    return stored


def view(found):
    """Compare by `repr`, since 1, 1.0 and True are equal."""
    if found is None:
        return None
    held = sorted(found.checkpoint["channel_values"].items())
    return found.config, found.checkpoint, repr(held), found.metadata, found.parent_config, repr(found.pending_writes)


def history(saver, config, channels=CHANNELS):
    return repr(saver.get_delta_channel_history(config=config, channels=channels))


@seeded
@given(st.lists(operations, min_size=10, max_size=25), st.integers(0, 4))
def test_reads_match_the_in_memory_saver(steps, limit):
    with TemporaryDirectory() as folder, Memory(folder) as memory, Memory(folder) as reopened:
        stored = apply(expected := InMemorySaver(), steps)
        writer = TriaxisSaver(memory)
        assert apply(writer, steps) == stored
        for saver in (writer, TriaxisSaver(reopened)):
            for config in stored:
                assert view(saver.get_tuple(config)) == view(expected.get_tuple(config))
                assert history(saver, config) == history(expected, config)
            for thread in THREADS:
                scope = {"configurable": {"thread_id": thread, "checkpoint_ns": ""}}
                assert view(saver.get_tuple(scope)) == view(expected.get_tuple(scope))
                for options in ({}, {"filter": {"step": 1}, "limit": limit}, *({"before": c} for c in stored[-1:])):
                    assert [*map(view, saver.list(scope, **options))] == [*map(view, expected.list(scope, **options))]


@seeded
@given(st.lists(operations, min_size=10, max_size=25), runs)
def test_survivors_of_deletions_read_as_before(steps, run):
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        apply(expected := InMemorySaver(), steps)
        apply(saver := TriaxisSaver(memory), steps)

        def check(survivors):
            survivors = sorted(survivors, key=lambda found: found.checkpoint["id"], reverse=True)
            assert [*map(view, saver.list(None))] == [*map(view, survivors)]
            for found in survivors:
                replayed = sorted(found.checkpoint["channel_versions"].keys() - found.checkpoint["channel_values"])
                assert history(saver, found.config, replayed) == history(expected, found.config, replayed)

        saver.delete_for_runs([run])
        check(others := [found for found in expected.list(None) if found.metadata["run_id"] != run])
        saver.prune(THREADS)
        scopes = [found.config["configurable"] for found in others]
        places = [(scope["thread_id"], scope["checkpoint_ns"]) for scope in scopes]
        check(others[places.index(place)] for place in set(places))


names = st.sampled_from(["x", "y", "z"])
appends = st.tuples(picks, names, st.integers(0, 2), st.integers(0, 2), st.none() | names, st.booleans(), st.booleans())


@seeded
@given(st.lists(appends, min_size=20, max_size=40))
def test_transcript_writes_are_accepted_and_refused_alike(steps):
    def outcomes(saver):
        stored = [{"configurable": {"thread_id": "t", "checkpoint_ns": ""}}]
        for number, (pick, name, base, count, source, changed, retry) in enumerate(steps, 1):
            if not changed:  # LangGraph carries only bare pointers forward.
                source, retry = None, False
            entries = [_TranscriptEntry(base + n + 1, f"m{number}.{n}", number) for n in range(count)]
            write = _TranscriptWrite(name, base, base + count, entries, source, base if source else None)
            parent = stored[pick % len(stored)]
            child = checkpoint(number, {"a": write}, {"a": number})
            try:
                for _ in range(1 + retry):
                    config = saver.put(parent, child, {}, {"a": number} if changed else {})
            except (TranscriptConflictError, ValueError) as error:
                yield isinstance(error, TranscriptConflictError)
                continue
            if changed:
                stored.append(config)
            yield "stored"
        for config in stored[1:]:
            yield saver.get_transcript(config=config, ref=saver.get(config)["channel_values"]["a"])

    with TemporaryDirectory() as folder, Memory(folder) as memory:
        assert list(outcomes(TriaxisSaver(memory))) == list(outcomes(InMemorySaver()))

"""A checkpoint's table of channels, and the replay of a channel from its ancestors."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import orjson
from sqlalchemy import bindparam, select

from triaxis.checkpoints.blobs import ThreadBlobs
from triaxis.checkpoints.records import History, Pointer, Value, Write
from triaxis.checkpoints.statements import Query
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.checkpoints import checkpoints, writes

# A value's digest, a place in a transcript, or `None` for a channel that is replayed from ancestors' writes.
Channels = dict[str, bytes | Pointer | None]

_LINKS = select(checkpoints.c.id, checkpoints.c.parent, checkpoints.c.channels).where(
    checkpoints.c.thread == bindparam("thread"), checkpoints.c.namespace == bindparam("namespace")
)
_ONE_LINK = _LINKS.where(checkpoints.c.id == bindparam("id"))
_LINKS_BACK = _LINKS.where(checkpoints.c.id <= bindparam("id")).order_by(checkpoints.c.id.desc()).limit(128)
_WRITES = select(writes).where(writes.c.thread == bindparam("thread"), writes.c.namespace == bindparam("namespace"))
_WRITES_AT = Query(_WRITES.where(writes.c.checkpoint == bindparam("id")))
_WRITES_TO = _WRITES.where(
    writes.c.channel == bindparam("channel"), writes.c.checkpoint.in_(bindparam("ids", expanding=True))
)


def pack_channels(channels: Channels) -> bytes:
    """Return the table as it is stored."""
    return orjson.dumps(channels, default=lambda held: held.hex() if isinstance(held, bytes) else list(held))


def unpack_channels(packed: bytes) -> Channels:
    """Return a stored table."""
    return {
        name: bytes.fromhex(held) if isinstance(held, str) else held and Pointer(*held)
        for name, held in orjson.loads(packed).items()
    }


def channels_at(thread: ThreadBlobs, namespace: str, checkpoint: str | None) -> Channels | None:
    """Return a checkpoint's table, or `None` if there is no such checkpoint."""
    row = thread.connection.execute(_ONE_LINK, {"thread": thread.key, "namespace": namespace, "id": checkpoint}).first()
    return unpack_channels(row.channels) if row else None


def load_values(thread: ThreadBlobs, channels: Channels) -> dict[str, Value | Pointer]:
    """Return the value of each channel that has one."""
    values = iter(thread.load([held for held in channels.values() if isinstance(held, bytes)]))
    return {name: next(values) if isinstance(held, bytes) else held for name, held in channels.items() if held}


def load_writes(thread: ThreadBlobs, namespace: str, checkpoint: str) -> list[Write]:
    """Return the writes made after a checkpoint, in the order in which they apply."""
    rows = _WRITES_AT.all(thread.connection, {"thread": thread.key, "namespace": namespace, "id": checkpoint})
    values = thread.load([row.digest for row in rows])
    return sorted(Write(r.path, r.task, r.position, r.channel, v) for r, v in zip(rows, values, strict=True))


def load_histories(
    thread: ThreadBlobs, namespace: str, parent: str | None, names: Collection[str]
) -> Mapping[str, History]:
    """Walk back from `parent` until each channel has a value to start from."""
    paths: dict[str, list[str]] = {name: [] for name in names}
    seeds: Channels = {}
    for checkpoint, channels in _ancestors(thread, namespace, parent):
        for name in paths.keys() - seeds.keys():
            paths[name].append(checkpoint)
            if held := channels.get(name):
                seeds[name] = held
        if len(seeds) == len(paths):
            break
    values = load_values(thread, seeds)
    return {name: History(values.get(name), _replay(thread, namespace, name, paths[name][::-1])) for name in paths}


def _ancestors(thread: ThreadBlobs, namespace: str, checkpoint: str | None) -> Iterator[tuple[str, Channels]]:
    links: dict[str, tuple[str | None, bytes]] = {}
    visited = set()
    while checkpoint and checkpoint not in visited:
        if checkpoint not in links:
            page = thread.connection.execute(
                _LINKS_BACK, {"thread": thread.key, "namespace": namespace, "id": checkpoint}
            )
            links = {row.id: (row.parent, row.channels) for row in page}
        if checkpoint not in links:
            return
        visited.add(checkpoint)
        parent, channels = links[checkpoint]
        yield checkpoint, unpack_channels(channels)
        checkpoint = parent


def _replay(thread: ThreadBlobs, namespace: str, channel: str, path: Sequence[str]) -> list[Write]:
    where = {"thread": thread.key, "namespace": namespace, "channel": channel}
    rows = [row for ids in in_chunks(path) for row in thread.connection.execute(_WRITES_TO, {**where, "ids": ids})]
    step = {checkpoint: number for number, checkpoint in enumerate(path)}
    rows.sort(key=lambda row: (step[row.checkpoint], row.path, row.task, row.position))
    values = thread.load([row.digest for row in rows])
    return [Write(r.path, r.task, r.position, channel, v) for r, v in zip(rows, values, strict=True)]

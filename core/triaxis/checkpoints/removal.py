"""Deleting some of a thread's checkpoints, and all that only they needed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, delete, exists, select, update

from triaxis.checkpoints.blobs import ThreadBlobs
from triaxis.checkpoints.channels import Channels, pack_channels, unpack_channels
from triaxis.checkpoints.records import Pointer
from triaxis.checkpoints.transcripts import load_transcript, save_transcript
from triaxis.ledger.database import in_chunks
from triaxis.ledger.schema.checkpoints import checkpoints, transcripts, writes

_this, _later = checkpoints.c, checkpoints.alias().c
NOT_LATEST = exists().where(
    _later.thread == _this.thread, _later.namespace == _this.namespace, _later.id > _this.id, ~_later.deleted
)
"""Whether a checkpoint's namespace has a later one."""


class _Link(NamedTuple):
    parent: str | None
    channels: Channels


def remove_checkpoints(thread: ThreadBlobs, unwanted: ColumnElement[bool]) -> None:
    """Delete the checkpoints that meet a condition.

    One that a survivor replays a channel through is stripped to that channel and hidden, until no survivor needs it.
    """
    links: dict[str, dict[str, _Link]] = defaultdict(dict)
    going: dict[str, set[str]] = defaultdict(set)
    column = checkpoints.c
    query = select(column.namespace, column.id, column.parent, column.channels, column.deleted | unwanted)
    for namespace, name, parent, channels, goes in thread.connection.execute(query.where(_in(thread, checkpoints))):
        links[namespace][name] = _Link(parent, unpack_channels(channels))
        if goes:
            going[namespace].add(name)
    for namespace, names in going.items():
        _remove(thread, namespace, links[namespace], names)
        _trim_transcripts(thread, namespace, links[namespace].values())
    tables = [link.channels for namespace in links.values() for link in namespace.values()]
    roots = {held for channels in tables for held in channels.values() if isinstance(held, bytes)}
    for table in (writes, transcripts):
        roots.update(thread.connection.scalars(select(table.c.digest).where(_in(thread, table))))
    thread.keep_only(roots)


def _remove(thread: ThreadBlobs, namespace: str, links: dict[str, _Link], going: set[str]) -> None:
    """Remove checkpoints from the ledger and from `links`."""
    execute = thread.connection.execute
    own_checkpoints, own_writes = _in(thread, checkpoints, namespace), _in(thread, writes, namespace)
    needed = _replayed_through(links, going)
    for name in going & needed.keys():
        kept = {channel: held for channel, held in links[name].channels.items() if channel in needed[name]}
        links[name] = links[name]._replace(channels=kept)
        hidden = {"deleted": True, "run_id": None, "body": b"", "metadata": b"", "channels": pack_channels(kept)}
        execute(update(checkpoints).where(own_checkpoints, checkpoints.c.id == name).values(hidden))
        execute(delete(writes).where(own_writes, writes.c.checkpoint == name, writes.c.channel.not_in(needed[name])))
    for names in in_chunks(list(going - needed.keys())):
        execute(delete(checkpoints).where(own_checkpoints, checkpoints.c.id.in_(names)))
        execute(delete(writes).where(own_writes, writes.c.checkpoint.in_(names)))
        for name in names:
            del links[name]


def _replayed_through(links: Mapping[str, _Link], going: set[str]) -> dict[str, set[str]]:
    """Return the channels that survivors replay through each ancestor."""
    needed: dict[str, set[str]] = {}
    for survivor in links.keys() - going:
        for channel in (name for name, held in links[survivor].channels.items() if held is None):
            ancestor = links[survivor].parent
            while ancestor is not None and ancestor in links and channel not in needed.setdefault(ancestor, set()):
                needed[ancestor].add(channel)
                ancestor = None if links[ancestor].channels.get(channel) else links[ancestor].parent
    return needed


def _trim_transcripts(thread: ThreadBlobs, namespace: str, links: Collection[_Link]) -> None:
    pointers = [held for link in links for held in link.channels.values() if isinstance(held, Pointer)]
    furthest = dict(sorted(pointers))
    own = _in(thread, transcripts, namespace)
    for name in thread.connection.scalars(select(transcripts.c.id).where(own)).all():
        if name not in furthest:
            thread.connection.execute(delete(transcripts).where(own, transcripts.c.id == name))
        elif (found := load_transcript(thread, namespace, name)) and len(found.entries) > furthest[name]:
            save_transcript(thread, namespace, name, found._replace(entries=found.entries[: furthest[name]]))


def _in(thread: ThreadBlobs, table: Table, namespace: str | None = None) -> ColumnElement[bool]:
    own = table.c.thread == thread.key
    return own if namespace is None else own & (table.c.namespace == namespace)

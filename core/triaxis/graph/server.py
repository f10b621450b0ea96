"""The optional graph server, as a projection of the ledger: kept in step, and read only when it is."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import TypeVar

from sqlalchemy import Connection

from triaxis import plugins
from triaxis.graph.store import GraphReader, GraphStore, GraphUnavailableError
from triaxis.ledger import graph_copies as copies
from triaxis.ledger import queue
from triaxis.ledger.graph import LedgerGraph, read_nodes
from triaxis.ledger.info import read_info
from triaxis.ledger.owners import Head, head_of
from triaxis.ledger.rows import Change, new_id
from triaxis.ledger.writer import Writer
from triaxis.services import Part

T = TypeVar("T")

_REST_SECONDS = 10.0


class GraphServer(Part):
    """A store's connection to its graph server."""

    trouble: str | None = None
    """Why the server was last found unusable, until it next works."""
    _resting_until = 0.0

    @property
    def is_configured(self) -> bool:
        """Whether there is a server."""
        return self.services.settings.neo4j_url is not None

    @cached_property
    def store(self) -> GraphStore:
        """The backend, which is imported on first use."""
        with self.services.database.read() as connection:
            store_id = read_info(connection, copies.STORE_ID)
        if not store_id:
            with self.services.database.write() as connection:
                store_id = copies.ensure_store_id(connection)
        store: GraphStore = plugins.load("graph_stores", "neo4j")(store_id, self.services.settings)
        return store

    def read(self, connection: Connection, head: Head, query: Callable[[GraphReader], T]) -> tuple[T, str | None]:
        """Answer from the server if its copy is current, or else from the ledger.

        Returns the answer, and what is wrong with the server if something is.
        """
        if self.is_configured and time.monotonic() >= self._resting_until:
            try:
                if self._is_current(connection, head):
                    answer = query(self.store)
                    # The worker may have begun a write or a rebuild during the query.
                    if self.store.stamp(head.owner) == copies.read_stamp(connection, head.owner):
                        return answer, None
            except GraphUnavailableError as error:
                self._note(error)
        return query(LedgerGraph(connection)), self.trouble and f"{self.trouble} The ledger's graph was read instead."

    def reconcile(self) -> None:
        """Drop the copies that were discarded, or all if the server was wiped or swapped, and queue their filling."""
        database = self.services.database
        with database.read() as connection:
            expected = copies.read_stamp(connection, copies.WHOLE_STORE)
        try:
            if self.store.stamp(copies.WHOLE_STORE) != expected or expected is None:
                with database.write() as connection:
                    copies.discard_all_copies(connection)
                    copies.discard_copy(connection, copies.WHOLE_STORE)
            with database.read() as connection:
                discarded = copies.discarded_copies(connection)
            for owner in discarded:
                self._restart(owner)
        except GraphUnavailableError as error:
            self._note(error)
            raise
        self.trouble, self._resting_until = None, 0.0

    def feed(self, owner: int, numbers: Sequence[int]) -> Callable[[Writer], None]:
        """Copy these memories' part of the graph to the server, and return what records that."""
        with self.services.database.read() as connection:
            expected = copies.read_stamp(connection, owner)
        expected = expected or self._restart(owner)
        # Read after the stamp: an erasure from here on discards the copy, so what it erased cannot outlive it.
        with self.services.database.snapshot() as connection:
            user, nodes = copies.owner_name(connection, owner), read_nodes(connection, owner, numbers)
        # The same write gives the same stamp, so it can be repeated after a crash.
        stamp = blake2b(repr((expected, nodes)).encode(), digest_size=16).hexdigest()
        if self.store.write(owner, user, nodes, expected=expected, stamp=stamp):
            return lambda writer: copies.advance_stamp(writer.connection, owner, expected, stamp)
        return lambda writer: copies.discard_copy(writer.connection, owner)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    def _restart(self, owner: int) -> str:
        self.store.reset(owner, stamp := new_id())
        with self.services.database.write() as connection:
            copies.start_copy(connection, owner, stamp)
        return stamp

    def _is_current(self, connection: Connection, head: Head) -> bool:
        expected, found = _settled_stamp(connection, head), self.store.stamp(head.owner)
        self.trouble = None
        if expected is None or found == expected:
            return expected is not None
        with self.services.database.write() as writing:
            # Look again, since a write that is under way, or was recorded meanwhile, explains the difference.
            if _settled_stamp(writing, head_of(writing, head.owner)) == expected:
                copies.discard_copy(writing, head.owner)
                self.trouble = "The graph server lost or changed this user's copy, which is being made again."
        return False

    def _note(self, error: GraphUnavailableError) -> None:
        """Let the server rest, so that every read does not wait for a dead one."""
        self.trouble, self._resting_until = str(error), time.monotonic() + _REST_SECONDS


def _settled_stamp(connection: Connection, head: Head) -> str | None:
    """Return the stamp that the owner's copy should bear, or `None` if it is being made or has changes to come."""
    cursor = queue.read_cursors(connection, head.owner).get(copies.STEP, 0)
    waiting = queue.next_changes(connection, head.owner, cursor, head.sequence, kinds=[Change.LINKED], limit=1)
    return None if waiting else copies.read_stamp(connection, head.owner)

"""Carrying open stores across `os.fork`, as a server that loads its app before it starts workers does."""

import os
from contextlib import ExitStack
from threading import Lock
from typing import Protocol
from weakref import WeakKeyDictionary

from triaxis.ledger.database import Database


class Forkable(Protocol):
    """An open store."""

    def _after_fork(self) -> None:
        """Replace, in the child, all that is the parent's."""


_stores: WeakKeyDictionary[Forkable, Database] = WeakKeyDictionary()
_changing = Lock()
_during_fork = ExitStack()


def watch(store: Forkable, database: Database) -> None:
    """Renew a store in every child that is forked from now on."""
    with _changing:
        _stores[store] = database


def _before() -> None:
    _changing.acquire()
    for database in list(_stores.values()):
        _during_fork.enter_context(database.forking())


def _in_parent() -> None:
    try:
        _during_fork.close()
    finally:
        _changing.release()


def _in_child() -> None:
    _in_parent()
    for store in list(_stores):
        store._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)

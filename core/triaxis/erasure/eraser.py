"""One erasure, from the selector to the receipt."""

from functools import partial
from typing import Any

from sqlalchemy import Connection

from triaxis.checkpoints import Checkpoints
from triaxis.checkpoints.blanking import Copies
from triaxis.checkpoints.erasure import ErasedThreads
from triaxis.erasure.items import erase_items
from triaxis.erasure.janitor import Janitor, note_erasure
from triaxis.erasure.receipt import Receipt
from triaxis.erasure.selector import Selector
from triaxis.erasure.topics import Matches, find_topics
from triaxis.errors import TriaxisError, describe
from triaxis.graph.server import GraphServer
from triaxis.knowledge.settling import settle
from triaxis.ledger import erasure, selection
from triaxis.ledger.audit import write_audit
from triaxis.ledger.erasure import Extent
from triaxis.ledger.facts import claims_in
from triaxis.ledger.listing import memory_records
from triaxis.ledger.memories import passages_of, read_memories, read_sources
from triaxis.ledger.owners import OwnerKind, ensure_head, find_head, head_of
from triaxis.ledger.rows import PASSAGE, archive_record
from triaxis.ledger.writer import Writer
from triaxis.privacy.guard import Guard
from triaxis.services import Services

_ENCRYPTED = (
    "Some threads are encrypted or pickled, and copies there were found by message id only. Erase their sessions."
)
_LEDGER = "A long read kept the ledger's files from being cleared. The worker, `consolidate` or `compact` will do so."


class Eraser:
    """Erases what one selector names from one user's memory, or from a shared space."""

    def __init__(
        self, services: Services, checkpoints: Checkpoints, user_id: str, selector: Selector, kind: OwnerKind
    ) -> None:
        self._kind = kind
        self._services = services
        self._checkpoints = checkpoints
        self._user_id = user_id
        self._selector = selector
        self._guard = services.part(Guard)
        self._topics = self._find_topics()

    def rehearse(self) -> Receipt:
        """Erase in a transaction that is then undone, so that a preview cannot differ from the real thing."""
        with self._services.database.write(undo=True) as connection:
            owner = ensure_head(connection, self._user_id, self._kind).owner
            extent = self._find_extent(connection, owner)
            derived = [row for row in extent.memories if row.kind != PASSAGE]
            preview = [archive_record(row, superseded=False) for row in extent.messages]
            preview += memory_records(connection, owner, derived)
            receipt = self._erase(connection, owner, extent)
            related = memory_records(connection, owner, read_memories(connection, owner, self._topics.related))
        return receipt.model_copy(update={"dry_run": True, "preview": preview, "related": related})

    def erase(self) -> Receipt:
        """Erase from the ledger in one transaction, then from caches, files and indexes."""
        with self._services.database.write() as connection:
            owner = ensure_head(connection, self._user_id, self._kind).owner
            extent = self._find_extent(connection, owner)
            receipt = self._erase(connection, owner, extent)
        pending = receipt.pending | self._clear_up(owner, [row.number for row in extent.memories])
        if (residue := self._services.database.residue) and not receipt.is_empty:
            pending["ledger_server"] = residue
        return receipt.model_copy(update={"pending": pending})

    def _find_topics(self) -> Matches:
        with self._services.database.read() as connection:
            head = find_head(connection, self._user_id, self._kind)
        if head is None or self._selector.about is None:
            return Matches(set(), [])
        return find_topics(self._services, head.owner, self._user_id, self._selector.about)

    def _find_extent(self, connection: Connection, owner: int) -> Extent:
        selector = self._selector
        named = [] if selector.about is None else [self._topics.about]
        if selector.ids is not None:
            named.append(selection.numbers_with_ids(connection, owner, selector.ids))
        roots = [selection.roots_of(connection, owner, selector.scope, numbers) for numbers in named]
        archived, alone = zip(*roots or [selection.roots_in(connection, owner, selector.scope)], strict=True)
        return erasure.find_extent(connection, owner, set.intersection(*archived), set.intersection(*alone))

    def _erase(self, connection: Connection, owner: int, extent: Extent) -> Receipt:
        selector = self._selector
        threads, items = ErasedThreads(), 0
        if self._kind == "user":
            threads = self._erase_threads(connection, owner, extent)
            items = erase_items(connection, self._user_id, selector.session_id) if selector.is_whole else 0
        if selector.everything:
            erasure.erase_owner(connection, owner, extent)
        elif extent.messages or extent.memories or selector.about or selector.is_whole:
            # With no memory to its name, a topic or a session may still be in the log of recalls.
            _weigh_again(connection, owner, erasure.erase(connection, owner, extent))
        if extent.memories:
            self._services.indexing.note_erasure(connection, owner, [row.number for row in extent.memories])
        note_erasure(connection)
        receipt = Receipt(
            message_ids=[row.id for row in extent.messages],
            memory_ids=[row.id for row in extent.memories],
            rereading=len(extent.sources),
            deleted_threads=threads.deleted,
            blanked_threads=threads.blanked,
            items=items,
            related_ids=[row.id for row in read_memories(connection, owner, self._topics.related)],
            pending={"checkpoints": _ENCRYPTED} if threads.unread else {},
        )
        write_audit(connection, owner, "forget", self._services.clock(), self._audited(receipt), keep=None)
        return receipt

    def _erase_threads(self, connection: Connection, owner: int, extent: Extent) -> ErasedThreads:
        selector = self._selector
        sessions = {row.session for row in extent.messages}.union([selector.session_id or ""]) - {""}
        copies = Copies(extent.messages, partial(self._guard.protect, user_id=self._user_id))
        unshared = sessions - selection.sessions_of_others(connection, owner, list(sessions))
        whole = None if selector.everything else sessions if selector.is_whole else ()
        return self._checkpoints.erase(connection, self._user_id, copies, sessions=unshared, whole=whole)

    def _audited(self, receipt: Receipt) -> dict[str, Any]:
        return {
            "by": self._selector.given or ["everything"],
            "messages": len(receipt.message_ids),
            "memories": len(receipt.memory_ids),
            "threads": len(receipt.deleted_threads) + len(receipt.blanked_threads),
            "items": receipt.items,
        }

    def _clear_up(self, owner: int, numbers: list[int]) -> dict[str, str]:
        """The ledger has committed, so what fails from here on is reported, and left to the worker."""
        services, pending = self._services, {}
        try:
            if not services.part(Janitor).sweep(services.settings.lock_seconds):
                pending["ledger"] = _LEDGER
        except TriaxisError as error:
            pending["ledger"] = f"{describe(error)} The worker will try again to clear its files."
        try:
            if left := services.indexing.remove(owner, numbers):
                pending["vector_index"] = left
        except TriaxisError as error:
            pending["vector_index"] = f"{describe(error)} The worker will clear the index when it can."
        try:
            if (server := services.part(GraphServer)).is_configured:
                server.reconcile()
        except TriaxisError as error:
            pending["graph_server"] = f"{describe(error)} The worker will delete this user's copy when it can."
        return pending


def _weigh_again(connection: Connection, owner: int, first_passages: list[int]) -> None:
    """Facts that an erased one had ended or merged with stand on their own from the moment that it is gone."""
    messages = [sources[0].number for sources in read_sources(connection, owner, first_passages).values()]
    passages = [passage for _, passage, _ in passages_of(connection, owner, messages)]
    with Writer(connection, head_of(connection, owner)) as writer:
        settle(writer, changed=claims_in(connection, owner, passages))

"""`forget`, `forget_knowledge` and `compact`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from triaxis.erasure.janitor import Janitor
from triaxis.erasure.receipt import Receipt
from triaxis.erasure.selector import Selector
from triaxis.front.base import async_twin
from triaxis.front.writing import Writing
from triaxis.ledger.owners import OwnerKind
from triaxis.model.checks import identifier, parse
from triaxis.model.times import When
from triaxis.telemetry import OPERATION, RECORD_COUNT, span

if TYPE_CHECKING:
    from triaxis.checkpoints import Checkpoints


class Forgetting(Writing):
    """Erasure, and the checkpoints that it reaches into."""

    @cached_property
    def checkpoints(self) -> "Checkpoints":
        """Storage for agent frameworks' checkpoints. They never enter `recall`."""
        from triaxis.checkpoints import Checkpoints

        return Checkpoints(self._services.database)

    def forget(
        self,
        *,
        user_id: str,
        ids: str | Iterable[str] | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        about: str | None = None,
        start: When | None = None,
        end: When | None = None,
        everything: bool = False,
        dry_run: bool = False,
        wait: bool = False,
    ) -> Receipt:
        """Erase, for good, the messages that meet all the conditions, and all that came from them.

        When this returns their text is in no file of the store, unless the receipt's `pending` says otherwise.

        Args:
            user_id: Whose memory.
            ids: Of messages or memories. A passage or a fact takes its messages with it; an inference goes alone.
            session_id: On its own, it also takes the session's checkpoints and items.
            agent_id: The agent that took part.
            about: Topics or entities, such as "my salary and my family". Preview it first.
            start: The earliest `at`, inclusive.
            end: The latest `at`, exclusive.
            everything: All of the user's data, checkpoints and items included. It takes no other condition.
            dry_run: Change nothing, and return what would go, with its text.
            wait: Consolidate before returning, which remakes what also rested on other messages.

        Raises:
            InvalidInputError: There is no condition.
            EmbedderError: `about` needs the embedder, which failed. Nothing was erased.
        """
        scope = {"session_id": session_id, "agent_id": agent_id, "start": start, "end": end}
        conditions = {"ids": ids, "about": about, "everything": everything, **scope}
        receipt = self._forget(identifier(user_id, "user_id"), "user", conditions, dry_run=dry_run)
        return receipt.model_copy(update={"consolidation": self._settle(user_id)}) if wait and not dry_run else receipt

    def forget_knowledge(
        self,
        *,
        space: str,
        ids: str | Iterable[str] | None = None,
        about: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Receipt:
        """Erase documents from a shared knowledge space, as `forget` does from a user's memory."""
        conditions = {"ids": ids, "about": about, "everything": everything}
        return self._forget(identifier(space, "space"), "space", conditions, dry_run=dry_run)

    def compact(self) -> bool:
        """Clear from the store's files whatever erasures have left, without waiting for the worker.

        Returns:
            Whether nothing is left. Another process may own the vector index, and its worker will compact that.
        """
        with span("compact"):
            is_scrubbed = self._services.part(Janitor).sweep(self.settings.lock_seconds)
            return self._services.indexing.compact(at_once=True) and is_scrubbed

    aforget = async_twin(forget)
    aforget_knowledge = async_twin(forget_knowledge)
    acompact = async_twin(compact)

    def _forget(self, name: str, kind: OwnerKind, conditions: Mapping[str, object], *, dry_run: bool) -> Receipt:
        from triaxis.erasure.eraser import Eraser

        with span("forget", {OPERATION: "delete_memory"}) as current:
            eraser = Eraser(self._services, self.checkpoints, name, parse(Selector, conditions, "forget"), kind)
            if dry_run:
                return eraser.rehearse()
            receipt = eraser.erase()
            self._has_written = True
            current.set_attribute(RECORD_COUNT, len(receipt.memory_ids))
            return receipt

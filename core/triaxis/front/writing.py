"""`add` and `add_history`."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from triaxis.errors import InvalidInputError, TriaxisError, describe
from triaxis.front.base import async_twin
from triaxis.front.upkeep import Upkeep
from triaxis.ledger.owners import ensure_head
from triaxis.ledger.writer import Writer
from triaxis.model.checks import identifier
from triaxis.model.messages import Messages
from triaxis.model.reports import Added, Consolidation, StepReport
from triaxis.model.times import When, to_micros
from triaxis.privacy.guard import Guard
from triaxis.telemetry import OPERATION, RECORD_COUNT, span
from triaxis.write.commit import commit
from triaxis.write.drafts import Draft, draft_messages
from triaxis.write.plan import Plan, plan_history, plan_messages
from triaxis.write.screening import detected, screen


class Writing(Upkeep):
    """The ways into long-term memory."""

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str | None = None,
        agent_id: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires: When | timedelta | None = None,
        wait: bool = False,
    ) -> Added:
        """Store messages durably: all of them, or none if this raises.

        A message with an `id` is stored once in its session, and changed content supersedes the old.
        Without an id, a repeat is a real repeat. Card numbers, national ids and credentials are masked first.

        Args:
            messages: A string (the user's words), a dict with `role` and `content`, or a list of them.
                A dict may have its own `id`, `name`, `at`, `session_id` and `metadata`.
            user_id: Whose memory this is.
            session_id: The conversation.
            agent_id: The agent that took part.
            at: When the messages were sent; now by default. "Yesterday" in them counts from this.
            metadata: JSON to filter by.
            expires: When, or after how long, the messages stop being recalled and listed.
            wait: Consolidate before returning. A failure there is reported in the result, not raised.

        Raises:
            DetectionError: The messages could not be checked for personal data.
        """
        with span("add", {OPERATION: "create_memory"}) as current:
            identifier(user_id, "user_id")
            drafts = self._draft(
                messages, user_id, session_id=session_id, agent_id=agent_id, at=at, metadata=metadata, expires=expires
            )
            # Reading the text now keeps that work out of the write lock.
            current.set_attribute("triaxis.passages", sum(len(draft.passages) for draft in drafts))
            present = to_micros(self._services.clock())
            added = self._store(user_id, partial(plan_messages, drafts=drafts, present=present), wait=wait)
            current.set_attribute(RECORD_COUNT, len(added.stored))
            return added

    def add_history(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        wait: bool = False,
    ) -> Added:
        """Store what is new in a conversation's history, which may be sent again and again.

        Messages are matched with the session's archive by id, and by order and content where ids are fresh or
        missing. The history may be trimmed. If it branches off an earlier turn, the turns that it leaves behind
        are superseded. Messages that came with a copied thread, or another user's, keep their first owner.
        Those that were erased are not put back.
        """
        with span("add_history", {OPERATION: "upsert_memory"}) as current:
            identifier(user_id, "user_id")
            session = identifier(session_id, "session_id")
            drafts = self._draft(
                messages, user_id, session_id=session, agent_id=agent_id, at=None, metadata=metadata, expires=None
            )
            if any(draft.session != session for draft in drafts):
                raise InvalidInputError("A history belongs to one session, but a message has another session_id.")
            added = self._store(user_id, partial(plan_history, drafts=drafts, session=session), wait=wait)
            current.set_attribute(RECORD_COUNT, len(added.stored))
            return added

    aadd = async_twin(add)
    aadd_history = async_twin(add_history)

    def _draft(self, messages: Messages, user_id: str, **options: Any) -> list[Draft]:
        drafts = draft_messages(messages, present=self._services.clock(), limits=self.settings.limits, **options)
        screen(drafts, self._services.part(Guard), user_id)
        return drafts

    def _store(self, user_id: str, make_plan: Callable[[Connection, int], Plan], *, wait: bool) -> Added:
        with self._services.database.write() as connection:
            head = ensure_head(connection, user_id)
            plan = make_plan(connection, head.owner)
            with Writer(connection, head) as writer:
                stored = commit(writer, plan, to_micros(self._services.clock()))
        self._has_written = True
        guard = self._services.part(Guard)
        return Added(
            stored=stored,
            skipped=sorted(plan.skipped, key=lambda message: message.index),
            masked=detected(plan.store, guard, kept=False),
            marked=detected(plan.store, guard, kept=True),
            erased=plan.erased,
            consolidation=self._settle(user_id) if wait else None,
        )

    def _settle(self, user_id: str) -> Consolidation:
        # The messages are stored by now, and a caller who saw an error would send them again.
        try:
            return self.consolidate(user_id=user_id)
        except TriaxisError as error:
            return Consolidation(steps=[StepReport(name="consolidate", error=describe(error))])

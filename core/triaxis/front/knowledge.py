"""What is known about a user: facts, conflicts and core blocks. And knowledge that all users share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from triaxis.errors import InvalidInputError, LimitError, NotFoundError
from triaxis.facts.statements import Statement
from triaxis.front.base import async_twin
from triaxis.front.writing import Writing
from triaxis.knowledge import edits
from triaxis.knowledge.listing import list_facts
from triaxis.knowledge.profile import pinned_entry
from triaxis.knowledge.spaces import as_documents
from triaxis.ledger.claims import Claim
from triaxis.ledger.memories import read_sources
from triaxis.ledger.owners import OwnerKind, ensure_head
from triaxis.ledger.profile import read_blocks
from triaxis.ledger.rows import read_json
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role
from triaxis.model.checks import clean_text, identifier, parse
from triaxis.model.facts import Fact, ProfileEntry
from triaxis.model.reports import Stored
from triaxis.model.times import When, moment, to_micros
from triaxis.model.where import Where
from triaxis.telemetry import span
from triaxis.write.commit import commit
from triaxis.write.plan import plan_messages

_LONGEST_CORRECTION = 500
_LONGEST_BLOCK = 2000


class Knowledge(Writing):
    """Facts appear once background work has read the messages. Calls that change them take effect at once."""

    def facts(
        self,
        *,
        user_id: str,
        as_of: When | None = None,
        history: bool = False,
        where: Where | Mapping[str, Any] | None = None,
    ) -> list[Fact]:
        """Return what a user has stated about themselves, habits and standing instructions included, oldest first.

        Args:
            user_id: Whose facts.
            as_of: Return what was true at this time.
            history: Include the facts that no longer hold.
            where: Count only the messages that pass this filter.
        """
        with span("facts"):
            return self._facts(user_id, stated=True, as_of=as_of, history=history, where=where)

    def inferences(self, *, user_id: str, where: Where | Mapping[str, Any] | None = None) -> list[Fact]:
        """Return what the LLM has inferred and the user has not settled. An important one has a `question`."""
        with span("inferences"):
            return self._facts(user_id, stated=False, as_of=None, history=False, where=where)

    def correct(self, fact_id: str, text: str, *, user_id: str) -> Fact:
        """Replace a fact or an inference with the user's own words, or just the right value. The old one is history."""
        with span("correct"):
            text = _short_text(text, _LONGEST_CORRECTION)
            old = self._fact(fact_id, user_id)[0]
            return self._state(user_id, text, old, edits.corrections, overrules=old)

    def confirm(self, fact_id: str, *, user_id: str) -> Fact:
        """Record that the user agreed with an inference, which makes it a stated fact. Only they can decide that."""
        with span("confirm"):
            old = self._fact(fact_id, user_id)[0]
            if old.stated:
                raise InvalidInputError("Only an inference can be confirmed, and the user stated this fact.")
            return self._state(user_id, old.memory.text, old, edits.reaffirmed, overrules=old)

    def resolve(self, conflict_id: str, *, keep: str, user_id: str) -> Fact:
        """Settle a conflict in favour of one of its facts, given by id, as the user answered."""
        with span("resolve"):
            ids = identifier(conflict_id, "conflict_id").split(":")
            if len(set(ids)) != len(ids) or len(ids) != 2:
                raise NotFoundError(f"The user has no conflict with the id {conflict_id[:60]!r}.")
            if keep not in ids:
                raise InvalidInputError("keep must be the id of one of the conflict's two facts")
            kept, other = (self._fact(id, user_id)[0] for id in sorted(ids, key=lambda id: id != keep))
            return self._state(user_id, kept.memory.text, kept, edits.reaffirmed, overrules=other)

    def retract(self, fact_id: str, *, user_id: str) -> None:
        """Record that a fact or an inference was never true. What it superseded holds again. Nothing is erased."""
        with span("retract"):
            self._fact(fact_id, user_id)
            with self._writer(user_id) as writer:
                edits.dismiss(writer, edits.find_fact(writer.connection, writer.owner, fact_id, self._present()))

    def set_block(
        self, name: str, text: str, *, user_id: str, by: Literal["app", "agent"] = "app", agent_id: str | None = None
    ) -> ProfileEntry:
        """Write a named core block, which is in every profile of the user's and never decays.

        Args:
            name: Tells the user's blocks apart. Writing to it again supersedes the old text.
            text: At most 2,000 characters.
            user_id: Whose profile.
            by: Who wrote it. An agent's text is labelled derived.
            agent_id: The agent that filters should find it under.
        """
        with span("set_block"):
            identifier(name, "name")
            identifier(user_id, "user_id")
            if by not in ("app", "agent"):
                raise InvalidInputError(f'by must be "app" or "agent", not {by!r}')
            message = {"role": Role.SYSTEM, "content": _short_text(text, _LONGEST_BLOCK)}
            options = {"session_id": None, "agent_id": agent_id, "at": None, "metadata": None, "expires": None}
            (draft,) = self._draft(message, user_id, **options)
            with self._writer(user_id) as writer:
                block = edits.write_block(writer, name, draft, by_agent=by == "agent", now=self._services.clock())
                writer.flush()
                return pinned_entry(block, read_sources(writer.connection, writer.owner, [block.number])[block.number])

    def remove_block(self, name: str, *, user_id: str) -> bool:
        """Take a core block out of the profile, and say whether there was one. Its text stays as history."""
        with span("remove_block"):
            identifier(name, "name")
            if self._head(user_id) is None:
                return False
            with self._writer(user_id) as writer:
                return edits.end_block(writer, name, self._services.clock())

    def blocks(self, *, user_id: str) -> list[ProfileEntry]:
        """Return a user's core blocks."""
        with span("blocks"):
            if (head := self._head(user_id)) is None:
                return []
            with self._services.database.snapshot() as connection:
                rows = read_blocks(connection, head.owner)
                sources = read_sources(connection, head.owner, [row.number for row in rows])
            return [pinned_entry(row, sources.get(row.number, ())) for row in rows]

    def add_knowledge(
        self,
        documents: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]],
        *,
        space: str,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[Stored]:
        """Store reference knowledge in a shared space, which `recall(spaces=...)` searches for any user.

        Nothing else writes to a space.

        Args:
            documents: Texts, or dicts with `content` and perhaps `id`, `at` and `metadata`. New content under an
                id supersedes the old.
            space: The space's name. It is made on first use.
            at: When the documents were written; now by default.
            metadata: JSON to filter by.
        """
        with span("add_knowledge"):
            identifier(space, "space")
            options = {"session_id": None, "agent_id": None, "at": at, "metadata": metadata, "expires": None}
            drafts = self._draft(as_documents(documents), space, **options)
            with self._writer(space, "space") as writer:
                plan = plan_messages(writer.connection, writer.owner, drafts, present=self._present())
                return commit(writer, plan, self._present())

    afacts = async_twin(facts)
    ainferences = async_twin(inferences)
    acorrect = async_twin(correct)
    aconfirm = async_twin(confirm)
    aresolve = async_twin(resolve)
    aretract = async_twin(retract)
    aset_block = async_twin(set_block)
    aremove_block = async_twin(remove_block)
    ablocks = async_twin(blocks)
    aadd_knowledge = async_twin(add_knowledge)

    def _facts(self, user_id: str, *, stated: bool, as_of: When | None, history: bool, where: object) -> list[Fact]:
        then = None if as_of is None else to_micros(moment(as_of, "as_of"))
        conditions = None if where is None else parse(Where, where, "where")
        if (head := self._head(user_id)) is None:
            return []
        with self._services.database.snapshot() as connection:
            return list_facts(
                connection, head.owner, self._present(), stated=stated, as_of=then, history=history, where=conditions
            )

    def _fact(self, fact_id: str, user_id: str) -> list[Claim]:
        identifier(fact_id, "fact_id")
        if (head := self._head(user_id)) is None:
            raise NotFoundError("The user has no facts.")
        with self._services.database.snapshot() as connection:
            return edits.find_fact(connection, head.owner, fact_id, self._present())

    def _state(
        self,
        user_id: str,
        text: str,
        about: Claim,
        read: Callable[[Statement, str], list[Statement]],
        *,
        overrules: Claim,
    ) -> Fact:
        """Store a user's decision as a message of theirs, in the scope of the fact that it is about."""
        scope = about.memory
        options = {"session_id": scope.session or None, "agent_id": scope.agent, "metadata": read_json(scope.metadata)}
        message = {"role": Role.USER, "name": scope.speaker, "content": text}
        (draft,) = self._draft(message, user_id, at=None, expires=None, **options)
        with self._writer(user_id) as writer:
            # An erasure may have come between.
            edits.find_fact(writer.connection, writer.owner, scope.id, self._present())
            statements = read(about.statement, draft.text)
            return edits.state(writer, draft, statements, overrules=overrules, now=self._services.clock())

    @contextmanager
    def _writer(self, name: str, kind: OwnerKind = "user") -> Iterator[Writer]:
        database = self._services.database
        with database.write() as connection, Writer(connection, ensure_head(connection, name, kind)) as writer:
            yield writer
        self._has_written = True

    def _present(self) -> int:
        return to_micros(self._services.clock())


def _short_text(text: object, most: int) -> str:
    cleaned = clean_text(text, "text").strip()
    if not cleaned:
        raise InvalidInputError("text must not be empty")
    if len(cleaned) > most:
        raise LimitError(f"text has {len(cleaned):,} characters; the limit is {most:,}")
    return cleaned

"""`export`, `restore`, `add_derived`, `users` and `stats`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from triaxis.errors import InvalidInputError, LimitError, NotFoundError
from triaxis.front.base import async_twin
from triaxis.front.writing import Writing
from triaxis.ledger.owners import ensure_head, find_head
from triaxis.ledger.stats import read_stats, user_names
from triaxis.ledger.writer import Writer
from triaxis.model.axes import Role
from triaxis.model.checks import identifier, optional_identifier
from triaxis.model.messages import Messages
from triaxis.model.reports import Added
from triaxis.model.times import When, to_micros
from triaxis.model.transfer import Exported, Restored, Stats
from triaxis.privacy.guard import Guard
from triaxis.telemetry import span
from triaxis.transfer.derived import LONGEST_NOTE, read_note, store_notes
from triaxis.transfer.exporting import write_export
from triaxis.transfer.restoring import restore
from triaxis.write.plan import plan_messages
from triaxis.write.screening import detected

File = str | os.PathLike[str] | IO[bytes]


class Transfer(Writing):
    """Moving memory between stores, users and tools."""

    def export(self, file: File, *, user_id: str) -> Exported:
        """Write a user's whole memory as JSON Lines, as it stands at one moment.

        Frameworks' checkpoints and items are not part of it.

        Args:
            file: A binary file, or a path, which is replaced only once the export is whole.
            user_id: Whose memory.

        Raises:
            NotFoundError: The store has no such user.
        """
        with span("export"):
            identifier(user_id, "user_id")
            self._services.flush()
            with self._services.database.snapshot() as connection:
                if (head := find_head(connection, user_id)) is None:
                    raise NotFoundError(f"The store has no user {user_id[:60]!r}.")
                with _opened(file, writing=True) as opened:
                    return write_export(connection, head, opened, user_id=user_id, now=self._services.clock())

    def restore(self, file: File, *, user_id: str) -> Restored:
        """Read an export into a user who has no memories: all of it, or nothing if this raises.

        The user need not be the one who was exported. This store's policies for personal data apply, and background
        work makes the vectors. Restoring the same export again changes nothing.

        Raises:
            InvalidInputError: The export is damaged or from a later release, or the user has other memories.
        """
        with span("restore"):
            identifier(user_id, "user_id")
            self._services.flush()
            with _opened(file, writing=False) as opened:
                restored = restore(self._services, opened, user_id)
            self._has_written = True
            return restored

    def add_derived(
        self, notes: Messages, *, user_id: str, agent_id: str | None = None, expires: When | timedelta | None = None
    ) -> Added:
        """Store what another tool's model concluded about a user, such as "Lives in Ghent".

        Each note becomes one of `inferences`, which the user's own words supersede. The most important are in the
        profile, labelled derived. Notes have the shapes and the identity of `add`'s messages; their role is ignored.
        """
        with span("add_derived"):
            identifier(user_id, "user_id")
            drafts = self._draft(
                notes, user_id, session_id=None, agent_id=agent_id, at=None, metadata=None, expires=expires
            )
            for draft in drafts:
                if len(draft.text) > LONGEST_NOTE:
                    raise LimitError(
                        f"messages[{draft.index}] is longer than the {LONGEST_NOTE:,} characters of a note."
                    )
                draft.role = Role.ASSISTANT
            statements = {draft.index: read_note(draft.text) for draft in drafts}
            present = to_micros(self._services.clock())
            with self._services.database.write() as connection:
                head = ensure_head(connection, user_id)
                plan = plan_messages(connection, head.owner, drafts, present=present)
                with Writer(connection, head) as writer:
                    stored = store_notes(writer, plan, statements, present)
            self._has_written = True
            guard = self._services.part(Guard)
            masked, marked = (detected(plan.store, guard, kept=kept) for kept in (False, True))
            return Added(stored=stored, skipped=plan.skipped, masked=masked, marked=marked)

    def users(self) -> list[str]:
        """Return the ids of the users who have memories, sorted."""
        with span("users"), self._services.database.read() as connection:
            return user_names(connection)

    def stats(self, *, user_id: str | None = None) -> Stats:
        """Count one user's memories, or all users'."""
        with span("stats"), self._services.database.snapshot() as connection:
            return read_stats(connection, optional_identifier(user_id, "user_id"))

    aexport = async_twin(export)
    arestore = async_twin(restore)
    aadd_derived = async_twin(add_derived)
    ausers = async_twin(users)
    astats = async_twin(stats)


@contextmanager
def _opened(file: File, *, writing: bool) -> Iterator[IO[bytes]]:
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "write" if writing else "readline") or hasattr(file, "encoding"):
            raise InvalidInputError(f"file must be a path or a binary file, not {type(file).__name__}")
        yield file
        return
    path = Path(file).expanduser()
    try:
        # A pipe or a device is written to, never replaced.
        in_place = not writing or (path.exists() and not path.is_file())
        with path.open("wb" if writing else "rb") if in_place else _replacing(path.resolve()) as opened:
            yield opened
    except OSError as error:
        raise InvalidInputError(f"Cannot {'write' if writing else 'read'} {path}: {error.strerror}.") from error


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as opened:
            yield opened
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(path)

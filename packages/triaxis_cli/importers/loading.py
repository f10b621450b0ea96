"""Storing a file's messages: a first pass checks the whole file, and a second stores it in batches."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from triaxis import Added, InvalidInputError, Memory
from triaxis.privacy.guard import Guard
from triaxis_cli.importers.files import read_file
from triaxis_cli.importers.mem0 import DEFAULT_ROWS
from triaxis_cli.importers.records import FileError, Hints, Reading, Skip, Turn

_BATCH_MESSAGES = 1000
_BATCH_CHARS = 1_000_000


@dataclass
class Report:
    """What an import did."""

    formats: list[str]
    stored: int = 0
    duplicates: int = 0
    masked: int = 0
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Importer:
    """A file that has been read through once, and can be stored."""

    def __init__(
        self, path: Path, hints: Hints, *, user_id: str, from_user: str | None = None, sessions: Collection[str] = ()
    ) -> None:
        """Check a file.

        Args:
            path: The file.
            hints: What it does not say about itself.
            user_id: Whose memory it goes to.
            from_user: Whose records to take from a file that holds several users'. By default, `user_id`'s.
            sessions: Take only these conversations.

        Raises:
            FileError: The file cannot be read, is ambiguous, or holds no message.
        """
        self._path, self._user_id, self._sessions = path, user_id, frozenset(sessions)
        self._reading = Reading(hints)
        self._undated, self._threads = 0, set[str | None]()
        users: Counter[str | None] = Counter()
        first_skip = None
        for entry in read_file(path, self._reading, mask=str):
            if isinstance(entry, Skip):
                first_skip = first_skip or entry
            elif not self._sessions or entry.message.session_id in self._sessions:
                users[entry.user] += 1
                self._undated += entry.message.at is None
                self._threads.add(entry.message.session_id)
        if not users and self._sessions:
            raise FileError("The file has no such session.")
        if not users:
            example = (
                f" The first record, at {first_skip.place}, was skipped: {first_skip.reason}." if first_skip else ""
            )
            raise FileError(f"The file holds no message.{example}")
        self._takes = _whose(users.keys(), from_user, user_id)
        self.total = sum(users[user] for user in self._takes)
        """How many messages there are to store."""

    def store(self, memory: Memory, advance: Callable[[int], object]) -> Report:
        """Store the messages, and tell `advance` of each batch's size."""
        report = Report(sorted(self._reading.formats), warnings=list(self._warnings()))
        for batch in _batches(self._wanted(memory, report)):
            for _, alike in groupby(batch, lambda turn: (turn.derived, turn.agent, turn.expires)):
                self._store(memory, list(alike), report)
            advance(len(batch))
        return report

    def _wanted(self, memory: Memory, report: Report) -> Iterator[Turn]:
        guard, present = memory.services.part(Guard), memory.services.clock()
        most = memory.settings.limits.message_chars

        def mask(text: str) -> str:
            return guard.protect(text[:most], self._user_id)

        for entry in read_file(self._path, Reading(self._reading.hints), mask):
            if isinstance(entry, Skip):
                report.skipped.append(entry)
            elif self._sessions and entry.message.session_id not in self._sessions:
                report.skipped.append(Skip(entry.place, "it is in another session"))
            elif entry.user not in self._takes:
                report.skipped.append(Skip(entry.place, "it is not this user's"))
            elif entry.expires and entry.expires <= present:
                report.skipped.append(Skip(entry.place, "it has expired"))
            else:
                yield entry

    def _store(self, memory: Memory, turns: list[Turn], report: Report) -> None:
        try:
            added = self._add(memory, turns)
        except InvalidInputError as error:
            # A refused batch stores nothing, so halving it finds the record at fault.
            if len(turns) == 1:
                report.skipped.append(Skip(turns[0].place, str(error).replace("messages[0]", "it").rstrip(".")))
            else:
                self._store(memory, turns[: len(turns) // 2], report)
                self._store(memory, turns[len(turns) // 2 :], report)
            return
        report.stored += len(added.stored)
        report.masked += sum(found.count for found in added.masked)
        empty = [each.index for each in added.skipped if each.reason == "empty"]
        report.skipped += [Skip(turns[index].place, "it has no text") for index in empty]
        report.duplicates += len(added.skipped) - len(empty)

    def _add(self, memory: Memory, turns: list[Turn]) -> Added:
        first, add = turns[0], memory.add_derived if turns[0].derived else memory.add
        return add([turn.message for turn in turns], user_id=self._user_id, agent_id=first.agent, expires=first.expires)

    def _warnings(self) -> Iterator[str]:
        if self._reading.mem0_rows == DEFAULT_ROWS:
            yield (
                f"The file has exactly {DEFAULT_ROWS} rows, which is where mem0's get_all stops by default. "
                "Call it with a larger top_k, and import again."
            )
        if self._undated:
            yield f"{self._undated:,} of the messages have no date, and are dated now."
        if self._reading.named_speakers and not self._reading.hints.assistants:
            yield "Every named speaker was taken for a person. Name a bot with --assistant."
        if (
            "SqliteSaver" in self._reading.formats
            and None in self._takes
            and len(self._threads) > 1
            and not self._sessions
        ):
            yield "Threads that name no user_id were all taken for this user's. Choose threads with --session."


def restore(memory: Memory, path: Path, user_id: str) -> Report:
    """Import what `triaxis export` wrote."""
    return Report(["Triaxis"], **memory.restore(path, user_id=user_id).model_dump())


def _whose(users: Collection[str | None], from_user: str | None, user_id: str) -> set[str | None]:
    """Return whose records to take. One person's memory never gets another's by default."""
    named = sorted(user for user in users if user is not None)
    if from_user is None and len(named) <= 1:
        return set(users)
    if (chosen := from_user or user_id) in named:
        return {chosen}
    listed = ", ".join(map(repr, named[:5])) or "none"
    raise FileError(f"The file has no user {chosen!r}. Choose with --from-user among its {len(named):,}: {listed}.")


def _batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch, size = [], 0
    for turn in turns:
        batch.append(turn)
        size += len(turn.message.content)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

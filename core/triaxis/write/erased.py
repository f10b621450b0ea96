"""Recognising a history's erased messages, by id or else by their place among the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from triaxis.erasure import ERASED
from triaxis.ledger.archive import Archived
from triaxis.ledger.tombstones import Tombstone, key_of, mark_of
from triaxis.write.drafts import Draft


@dataclass
class Erased:
    """The tombstones of one session."""

    tombstones: Sequence[Tombstone]

    @cached_property
    def _marks(self) -> dict[int, bytes]:
        return {tombstone.number: tombstone.mark for tombstone in self.tombstones}

    @cached_property
    def _all_marks(self) -> set[bytes]:
        return set(self._marks.values())

    def restore_places(self, archive: list[Archived], drafts: Sequence[Draft], session: str) -> list[Archived]:
        """Return a session's archive with its erased messages back in their places, to align a history with."""
        if not self.tombstones:
            return archive
        ids = {key_of(draft.id): draft.id for draft in drafts if draft.id}
        live = {key_of(message.id) for message in archive}
        latest = {tombstone.id: tombstone for tombstone in sorted(self.tombstones) if tombstone.id not in live}
        # A revised message has the number of its last revision, and the place of its first.
        places = list(zip(accumulate((old.number for old in reversed(archive)), min), reversed(archive), strict=True))
        places.reverse()
        for number, key, mark in latest.values():
            places.append((number, Archived(number, session, ids.get(key, key.hex()), mark, False, None)))
        return [message for _, message in sorted(places, key=lambda place: place[0])]

    def content(self, digest: bytes) -> bytes:
        """Return what to align a message by. Only the mark of an erased one is known."""
        return mark if (mark := mark_of(digest)) in self._all_marks else digest

    def among(self, drafts: Sequence[Draft], matched: dict[int, Archived], copied: Iterable[Tombstone]) -> set[int]:
        """Return the places of the drafts that were erased, or blanked in their thread.

        Args:
            drafts: A history.
            matched: The archive's place for each draft that has one.
            copied: Tombstones from other sessions, whose threads this one may be a copy of.
        """
        known = {(tombstone.id, tombstone.mark) for tombstone in (*self.tombstones, *copied)}
        return {
            index
            for index, draft in enumerate(drafts)
            if draft.text == ERASED
            or (known and draft.id and (key_of(draft.id), mark_of(draft.digest)) in known)
            or (index in matched and self._marks.get(matched[index].number) == mark_of(draft.digest))
        }

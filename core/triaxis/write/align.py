"""Matching a resent history with a session's archive, by id where that is known and by order and content elsewhere."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

Turn = tuple[str | None, Hashable]
"""A message's id, if any, and its content."""

# Past this many pairs, very common messages cannot start a match, which spares comparing each "yes" with all others.
_PAIRS_COMPARED = 1_000_000


def align(history: Sequence[Turn], archive: Sequence[Turn]) -> dict[int, int]:
    """Map places in the history to places in the archive. What is left out is new.

    The history may be whole, trimmed at the front, begin with a summary, or branch off an earlier turn.
    """
    place_of = {message_id: place for place, (message_id, _) in enumerate(archive)}
    matches = {index: place_of[message_id] for index, (message_id, _) in enumerate(history) if message_id in place_of}
    taken = set(matches.values())
    bounds = [(-1, -1), *matches.items(), (len(history), len(archive))]
    for (index, place), (next_index, next_place) in pairwise(bounds):
        if next_index > index + 1:
            free = [candidate for candidate in range(place + 1, next_place) if candidate not in taken]
            sent = [content for _, content in history[index + 1 : next_index]]
            for offset, which in _match_contents(sent, [archive[candidate][1] for candidate in free]):
                matches[index + 1 + offset] = free[which]
    return matches | _match_insertions(history, archive, matches)


def _match_insertions(history: Sequence[Turn], archive: Sequence[Turn], matches: dict[int, int]) -> dict[int, int]:
    """A summary or a new system prompt comes early in the history, but was archived after the turns it precedes."""
    taken = set(matches.values())
    free = {content: place for place, (_, content) in enumerate(archive) if place not in taken}
    earlier = (index for index in range(max(matches, default=0)) if index not in matches)
    return {index: free.pop(history[index][1]) for index in earlier if history[index][1] in free}


def _match_contents(sent: list[Hashable], stored: list[Hashable]) -> list[tuple[int, int]]:
    shortest = min(len(sent), len(stored))
    prefix = next((place for place in range(shortest) if sent[place] != stored[place]), shortest)
    # A sliding window begins with the archive's last messages. It wins a tie with a branch, which would supersede.
    sizes = (size for size in range(shortest, max(prefix - 1, 0), -1) if stored[-size] == sent[0])
    if overlap := next((size for size in sizes if stored[-size:] == sent[:size]), 0):
        return [(offset, len(stored) - overlap + offset) for offset in range(overlap)]

    # An equal opening may be chance: a window that begins with "yes", as the archive does.
    starts = (prefix, 0) if 0 < prefix < shortest else (prefix,)
    return max((_match_runs(sent, stored, start) for start in starts), key=len)


def _match_runs(sent: list[Hashable], stored: list[Hashable], prefix: int) -> list[tuple[int, int]]:
    is_large = len(sent) * len(stored) > _PAIRS_COMPARED
    blocks = SequenceMatcher(None, sent[prefix:], stored[prefix:], autojunk=is_large).get_matching_blocks()[:-1]
    # One message that equals one from the middle of the archive is someone saying "yes" again.
    while blocks and blocks[-1].size == 1 and prefix + blocks[-1].b + 1 < len(stored):
        blocks.pop()
    later = [(prefix + a + step, prefix + b + step) for a, b, size in blocks for step in range(size)]
    return [(place, place) for place in range(prefix)] + later

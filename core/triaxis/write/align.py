"""Matching a resent history with a session's archive, by id where that is known and by order and content elsewhere."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

Turn = tuple[str | None, Hashable]
"""A message's id, if any, and its content."""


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
    return matches


def _match_contents(sent: list[Hashable], stored: list[Hashable]) -> list[tuple[int, int]]:
    shortest = min(len(sent), len(stored))
    prefix = next((place for place in range(shortest) if sent[place] != stored[place]), shortest)
    # A sliding window begins with the archive's last messages.
    sizes = (size for size in range(shortest, prefix, -1) if stored[-size] == sent[0])
    if overlap := next((size for size in sizes if stored[-size:] == sent[:size]), 0):
        return [(offset, len(stored) - overlap + offset) for offset in range(overlap)]

    blocks = SequenceMatcher(None, sent[prefix:], stored[prefix:], autojunk=False).get_matching_blocks()[:-1]
    # One message that equals one from the middle of the archive is someone saying "yes" again.
    while blocks and blocks[-1].size == 1 and prefix + blocks[-1].b + 1 < len(stored):
        blocks.pop()
    later = [(prefix + a + step, prefix + b + step) for a, b, size in blocks for step in range(size)]
    return [(place, place) for place in range(prefix)] + later

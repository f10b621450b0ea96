"""Applying the policies for personal data to drafts, before they are digested, analysed or written."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import orjson

from triaxis.model.reports import Detected
from triaxis.privacy import Policy
from triaxis.privacy.guard import Guard
from triaxis.write.drafts import Draft


def screen(drafts: Sequence[Draft], guard: Guard, user_id: str) -> None:
    """Rewrite the drafts' text and metadata, and note in each what was found."""

    @cache  # A call's messages mostly share their metadata.
    def screen_metadata(encoded: str) -> tuple[str, Counter[str]]:
        found: Counter[str] = Counter()
        protected = guard.protect(orjson.loads(encoded), user_id, found)
        return orjson.dumps(protected, option=orjson.OPT_SORT_KEYS).decode() if found else encoded, found

    for draft in drafts:
        draft.text = guard.protect(draft.text, user_id, draft.personal)
        if draft.metadata:
            draft.metadata, found = screen_metadata(draft.metadata)
            draft.personal.update(found)


def detected(drafts: Sequence[Draft], guard: Guard, *, kept: bool) -> list[Detected]:
    """Report what was kept in screened drafts, or what was replaced."""
    return [
        Detected(index=draft.index, type=kind, count=count)
        for draft in drafts
        for kind, count in draft.personal.items()
        if (guard.policy(kind) is Policy.MARK) == kept
    ]

"""The keys of the entities that a query may name."""

from collections.abc import Iterable

from triaxis.graph.entities import role_key, speaker_named
from triaxis.graph.lexicon import Kind, key_of, lexicon_for

_LONGEST_RUN = 3
_MOST_CHARS = 400


def named_keys(query: str, speakers: Iterable[str | None]) -> list[str]:
    """Return a key for every short run of a query's words. Those that are no entity's find nothing."""
    text = query if len(query) <= 2 * _MOST_CHARS else f"{query[:_MOST_CHARS]}\n{query[-_MOST_CHARS:]}"
    words = [word for word in lexicon_for(text).words(text) if word.kind is Kind.MARK or not word.is_function]
    keys = [word.key for word in words]
    runs = [" ".join(keys[start : start + size]) for size in range(1, _LONGEST_RUN + 1) for start in range(len(keys))]
    roles = [role_key(speaker_named(name), word.key) for word in words if word.kind is Kind.ROLE for name in speakers]
    return list(dict.fromkeys(runs + roles))


def exact_keys(name: str, speakers: Iterable[str | None]) -> list[str]:
    """Return the keys that one name may have: "Mel", "my sister", "Ana's sister" or "me"."""
    words = lexicon_for(name).words(name)
    if len(words) == 1 and words[0].kind is Kind.SELF:
        return [speaker_named(speaker).key for speaker in speakers]
    keys = [key_of(name)]
    if words and words[-1].kind is Kind.ROLE:
        owner = [word.text for word in words[:-1] if not word.is_function and word.kind is not Kind.PLAIN]
        keys[:0] = [role_key(speaker_named(who), words[-1].key) for who in ([" ".join(owner)] if owner else speakers)]
    return keys

"""Ids and sessions for messages that have none, the same on every run, so that nothing is stored twice."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from unicodedata import normalize

from triaxis import Message, Role
from triaxis.model.checks import MAX_ID_CHARS
from triaxis_cli.importers.records import Entry, Turn

_OPENING_WITHIN = 16
_DIGEST_BYTES = 12
_UNIQUE_ID_CHARS = 20


class Namer:
    """Names the messages of one file."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        """Texts are masked before they are hashed, or an id would let a card number be found by trial."""
        self._mask = mask
        self._repeats: Counter[str] = Counter()
        self._given: dict[str, str] = {}

    def conversation(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Put a conversation's turns that have no session in one that is named after its opening."""
        return self._in_session(entries, lambda turn: True)

    def file(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Give each turn an id that is its own within its session."""
        for entry in self._in_session(entries, _needs_session):
            yield _with(entry, id=self._id(entry.message)) if isinstance(entry, Turn) else entry

    def _in_session(self, entries: Iterable[Entry], needs_one: Callable[[Turn], bool]) -> Iterator[Entry]:
        entries, opening, session = iter(entries), [], None
        for entry in entries:
            opening.append(entry)
            if len(opening) == _OPENING_WITHIN or (isinstance(entry, Turn) and entry.message.role is Role.USER):
                break
        for entry in chain(opening, entries):
            if isinstance(entry, Turn) and not entry.message.session_id and needs_one(entry):
                first = [each for each in opening if isinstance(each, Turn)] or [entry]
                session = session or f"import-{self._counted(*(self._print(each.message) for each in first))}"
                entry = _with(entry, session_id=session)
            yield entry

    def _id(self, said: Message) -> str:
        if said.id is None:
            return self._counted(said.session_id, self._print(said))
        # A file that uses an id twice does not mean the second message to replace the first.
        content = _digest(said.role, said.content)
        if self._given.setdefault(_digest(said.session_id, said.id), content) == content:
            return said.id
        suffix = f"#{self._print(said)}"
        return said.id[: MAX_ID_CHARS - len(suffix)] + suffix

    def _print(self, said: Message) -> str:
        at = said.at and said.at.timestamp()
        return _digest(said.role, said.name, at, *normalize("NFKC", self._mask(said.content)).split())

    def _counted(self, *parts: object) -> str:
        key = _digest(*parts)
        self._repeats[key] += 1
        return _digest(key, self._repeats[key])


def _needs_session(turn: Turn) -> bool:
    """Without one, a row number or an undated "yes" would be taken for another file's."""
    said = turn.message
    return not turn.derived and (len(said.id) < _UNIQUE_ID_CHARS if said.id else said.at is None)


def _with(turn: Turn, **fields: str) -> Turn:
    return turn._replace(message=turn.message.model_copy(update=fields))


def _digest(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES).hexdigest()

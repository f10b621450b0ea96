"""The check that text passes before it is stored, logged, embedded or sent to an LLM."""

import secrets
from collections import Counter
from hashlib import blake2b
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from triaxis import plugins
from triaxis.errors import ConfigurationError, TriaxisError
from triaxis.ledger.info import read_info, write_info
from triaxis.privacy.detector import DetectionError, Detector, Finding
from triaxis.privacy.rewriting import PLACEHOLDER, merged, replaced, rewritten_json, stand_in
from triaxis.services import Part, Services
from triaxis.settings.privacy import Policy

JsonT = TypeVar("JsonT")

# An assistant should know how to reach its user, and whom and where they speak of.
_KEPT = frozenset({"EMAIL_ADDRESS", "PHONE_NUMBER", "IP_ADDRESS", "PERSON", "LOCATION"})
_STAND_IN_KEY = "stand_in_key"
_REMEMBERED_FINDINGS = 20_000


class Guard(Part):
    """Finds personal data and applies each type's policy. Make it outside transactions."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        settings = services.settings
        self._detector: Detector | None = None
        if settings.detector:
            self._detector = plugins.load("detectors", settings.detector)(settings)
        self._policies = {kind.upper(): policy for kind, policy in settings.pii_policies.items()}
        types = self._detector.types if self._detector else ()
        if unknown := sorted(self._policies.keys() - types):
            raise ConfigurationError(
                f"setting pii_policies: nothing detects {unknown[0]}. The types are: {', '.join(sorted(types))}. "
                "Names and places need spacy_model."
            )
        # A history is sent again on every turn. The keys are salted digests, so that no text lingers here.
        self._seen: LRUCache[bytes, list[Finding]] = LRUCache(_REMEMBERED_FINDINGS, lambda found: 1 + len(found))
        self._salt = secrets.token_bytes(16)
        self._lock = Lock()
        # Making the key is a write, which could not be done within a caller's transaction.
        self._key = self._load_key() if Policy.ANONYMISE in self._policies.values() else None

    def protect(self, value: JsonT, user_id: str, found: Counter[str] | None = None) -> JsonT:
        """Return a text, or any JSON, as the policies allow it to be kept. Doing so twice changes nothing.

        Args:
            value: What to check.
            user_id: Whose stand-ins to use.
            found: Gets a count of the findings by type.

        Raises:
            DetectionError: The detector failed.
        """

        def placeholder(kind: str, secret: str) -> str:
            return f"[{kind}]" if self.policy(kind) is Policy.MASK else self.stand_in(user_id, kind, secret)

        def rewrite(text: str, label: str) -> str:
            if not (findings := self.find(text, label)):
                return text
            hidden = merged(finding for finding in findings if self.policy(finding.type) is not Policy.MARK)
            if found is not None:
                kept = [finding.type for finding in merged([*hidden, *findings])]
                found.update([finding.type for finding in hidden] + [k for k in kept if self.policy(k) is Policy.MARK])
            return replaced(text, hidden, placeholder)

        protected: Any = rewrite(value, "") if isinstance(value, str) else rewritten_json(value, rewrite)
        return cast(JsonT, protected)

    def policy(self, kind: str) -> Policy:
        """Return what happens to a type."""
        return self._policies.get(kind) or (Policy.MARK if kind in _KEPT else Policy.MASK)

    def stand_in(self, user_id: str, kind: str, value: str) -> str:
        """Return a user's stable placeholder for a value."""
        self._key = self._key or self._load_key()
        return stand_in(self._key, user_id, kind, value)

    def find(self, text: str, label: str = "") -> list[Finding]:
        """Return the personal data in a text, read as the value of `label` if there is one."""
        if not label:
            return self._detect(text)
        skip = len(prefix := f"{label}: ")
        found = self._detect(prefix + text)
        return [Finding(max(start - skip, 0), end - skip, kind) for start, end, kind in found if end > skip]

    def _detect(self, text: str) -> list[Finding]:
        if self._detector is None:
            return []
        key = blake2b(text.encode(errors="surrogatepass"), digest_size=16, salt=self._salt).digest()
        with self._lock:
            found = self._seen.get(key)
        if found is None:
            found = _outside_placeholders(text, _run(self._detector, text))
            if len(found) < _REMEMBERED_FINDINGS:
                with self._lock:
                    self._seen[key] = found
        return found

    def _load_key(self) -> bytes:
        if given := self.services.settings.stand_in_key:
            return given.get_secret_value().encode()
        with self.services.database.write() as connection:
            if not (key := read_info(connection, _STAND_IN_KEY)):
                write_info(connection, _STAND_IN_KEY, key := secrets.token_hex(32))
        return key.encode()


def _run(detector: Detector, text: str) -> list[Finding]:
    try:
        return list(detector.detect(text))
    except TriaxisError:
        raise
    except Exception as error:
        failure = type(error).__name__
    # The cause is not chained, because its message may quote the very secret.
    raise DetectionError(f"Text could not be checked for personal data: the detector failed with {failure}.")


def _outside_placeholders(text: str, findings: list[Finding]) -> list[Finding]:
    if not findings:
        return findings
    inside = {place for match in PLACEHOLDER.finditer(text) for place in range(*match.span())}
    return [finding for finding in findings if not inside.issuperset(range(finding.start, finding.end))]

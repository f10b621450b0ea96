"""Whether a query asks for a memory, or only passes near it."""

from functools import cached_property

import numpy as np

from triaxis.arrays import Floats, Mask
from triaxis.language.cues import Trait, traits
from triaxis.recall.evidence import Evidence
from triaxis.strength.appraisal import speaks_of_distress
from triaxis.strength.cues import find_cue, gist

_ABOUT_THE_PAST = frozenset({"recollection", "assistant"})
# The vector channel's closeness, and the share of the query's terms, at which a query is about a memory.
_CLOSE, _COVERED = 0.6, 0.6
# A reflection's own words dilute its vector.
_CLOSE_TO_REFLECTION = 0.4


class Occasion:
    """What kind of query this is. Each property is worked out only if some candidate makes it matter."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._query = evidence.search.query

    @cached_property
    def _text(self) -> str:
        return gist(self._evidence.search.request.text)

    @cached_property
    def _looks_back(self) -> bool:
        return bool(self._query.intents & _ABOUT_THE_PAST or find_cue("looks_back", self._text))

    @cached_property
    def is_direct(self) -> bool:
        """Whether it puts a question to memory. A remark, a task and a request for advice are casual."""
        return self._looks_back or ("advice" not in self._query.intents and bool(find_cue("question", self._text)))

    @cached_property
    def invites_pain(self) -> bool:
        """Whether it asks about someone's own life, or is itself about something hard."""
        if self._looks_back or (self.is_direct and (self._query.speakers or traits(self._text) & Trait.FIRST_PERSON)):
            return True
        return speaks_of_distress(self._text)

    @cached_property
    def asks_for_habits(self) -> bool:
        """Whether it asks what usually happens."""
        return bool(find_cue("habit", self._text))

    @cached_property
    def is_about(self) -> Mask:
        """For each candidate, whether the query is about that very memory, by meaning or by words."""
        close, covered = self._feature("vector", "own"), self._feature("keyword", "coverage")
        about: Mask = (close >= _CLOSE) | (covered >= _COVERED)
        return about

    def resembles(self, place: int, terms: str) -> bool:
        """Say whether it is like the query that a reflection was made for, given that query's terms."""
        own = set(terms.split())
        if not (shared := len(own & self._query.terms.keys())):
            return False
        by_words = shared >= _COVERED * len(own) or self.is_about[place]
        return bool(by_words or self._feature("vector", "own")[place] >= _CLOSE_TO_REFLECTION)

    def _feature(self, channel: str, name: str) -> Floats | Mask:
        features = self._evidence.features
        return features[channel][name] if channel in features else np.zeros(len(self._evidence.shortlist))

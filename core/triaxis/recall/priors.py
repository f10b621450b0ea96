"""What can be said of a memory before looking for the query's words or meaning: who spoke, and how."""

import numpy as np

from triaxis.arrays import Floats, Mask
from triaxis.language.cues import Trait
from triaxis.model.axes import Role
from triaxis.model.times import NEVER
from triaxis.recall.channels.base import Search
from triaxis.recall.shortlist import Shortlist
from triaxis.recall.working_set import NO_ROW, ROLE_CODES

_TRAIT_NAMES = [str(trait.name).lower() for trait in Trait]
_TRAIT_BITS = np.array([[trait.value] for trait in Trait])


def prior_features(search: Search, shortlist: Shortlist) -> dict[str, Floats | Mask]:
    """Describe each candidate's speaker, form and place in its conversation."""
    role = shortlist["role"]
    features: dict[str, Floats | Mask] = {
        "generated": (role == ROLE_CODES[Role.ASSISTANT]) | (role == ROLE_CODES[Role.TOOL]),
        "dated": shortlist["event_start"] != NEVER,
        "opens_session": shortlist.around[1] == NO_ROW,
        "follows_question": shortlist.follows_question,
    }
    features.update(zip(_TRAIT_NAMES, shortlist["traits"] & _TRAIT_BITS != 0, strict=True))
    if speakers := search.query.speakers:
        codes = [search.memories.speaker_codes.get(speaker, -2) for speaker in speakers]
        named = shortlist["speaker"] == np.array(codes)[:, None]
        features["named_first"], features["named"] = named[0], named.any(axis=0)
    return features

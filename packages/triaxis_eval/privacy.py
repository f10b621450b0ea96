"""How well personal data is detected, and what detection and erasure cost."""

import gzip
import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from triaxis import Memory, Settings
from triaxis_eval.datasets import RECALL_SETS, read_set
from triaxis_presidio import PresidioDetector

Timer = Callable[[], float]

_POOLED = ("CREDIT_CARD", "IBAN_CODE", "US_SSN", "EMAIL_ADDRESS")
_QUIET = {"worker": False, "drain_seconds": 0}


def detection_recall(folder: Path) -> dict[str, float]:
    """Return the share of `pii.json.gz`'s values that findings of the right type cover whole."""
    detector = PresidioDetector(Settings())
    outcomes = defaultdict(list)
    for example in json.loads(gzip.decompress((folder / "pii.json.gz").read_bytes())):
        found = detector.detect(example["text"])
        for span in (span for span in example["spans"] if span["type"] in detector.types):
            covered = {place for start, end, kind in found if kind == span["type"] for place in range(start, end)}
            outcomes[span["type"]].append(covered.issuperset(range(span["start"], span["end"])))
    outcomes["pooled"] = [outcome for kind in _POOLED for outcome in outcomes[kind]]
    return {kind: fmean(found) for kind, found in outcomes.items()}


def altered_shares(folder: Path) -> dict[str, float]:
    """Return the share of each set's messages that `add` alters."""
    shares = {}
    for name in RECALL_SETS:
        messages = [message["content"] for history in read_set(folder, name) for message in history.messages]
        with TemporaryDirectory() as place, Memory(place, settings=_QUIET) as memory:
            masked = memory.add(messages, user_id="user").masked
        shares[name] = len({found.index for found in masked}) / len(messages)
    return shares


def detection_cost(folder: Path, *, count: int = 2000, timer: Timer = time.perf_counter) -> dict[str, float]:
    """Return the median milliseconds of an `add` of one LoCoMo message, with detection and without, taking turns."""
    messages = [message for history in read_set(folder, "locomo") for message in history.messages][:count]
    with (
        TemporaryDirectory() as place,
        Memory(Path(place, "on"), settings=_QUIET) as checked,
        Memory(Path(place, "off"), settings=_QUIET | {"detector": None}) as unchecked,
    ):
        times = [
            [_seconds(partial(memory.add, message, user_id="user"), timer) for memory in (checked, unchecked)]
            for message in messages
        ]
    on, off = (1000 * median(column) for column in zip(*times, strict=True))
    return {"with_ms": on, "without_ms": off, "added_ms": on - off}


def _seconds(call: Callable[[], object], timer: Timer) -> float:
    began = timer()
    call()
    return timer() - began

"""Simulated users with known habits, half of which change midway, and how well their next step is predicted."""

import random
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from triaxis import Memory
from triaxis.model.predictions import Prediction

AXIS = ("predict", "check_predictions", "prospective")
"""The names that turn the axis off."""

_ROUNDS = 24
_HABITS_PER_USER = 4
_RATES = (0.6, 0.7, 0.8, 0.9, 0.95)
_ELIGIBLE_AFTER = 3
_CONTRARY_EVENTS = 5
_START = datetime(2025, 1, 6, tzinfo=UTC)
_OTHER = 2


@dataclass
class Habit:
    """A situation, the wordings of the first and second usual response, and what has happened so far."""

    situations: list[str]
    responses: tuple[list[str], list[str]]
    rate: float
    changes_at: int
    history: list[int] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def draw(self, rng: random.Random) -> int:
        """Return 0 or 1 for the first or second response, or 2 for something else."""
        return int(len(self.history) >= self.changes_at) if rng.random() < self.rate else _OTHER

    def claim(self, predictions: list[Prediction]) -> tuple[int | None, float] | None:
        """Return which response the first prediction expects, if either, and its confidence."""
        if not predictions:
            return None
        said = predictions[0].expectation
        known = (i for i, wordings in enumerate(self.responses) if any(w in said or said in w for w in wordings))
        return next(known, None), predictions[0].confidence


class Event(NamedTuple):
    """A situation that arose, what was predicted just before the user told of it, and what the user did."""

    habit: Habit
    earlier: list[int]
    claim: tuple[int | None, float] | None
    recalled: bool
    new_wording: bool
    response: int


def evaluate(split: str = "test", *, users: int = 6, embedder: object | None = None) -> dict[str, dict[str, float]]:
    """Return the figures for each language, with the axis on and off."""
    return {
        f"{language}, {name}": score(simulate(split, language, users=users, embedder=embedder, disabled=disabled))
        for language in ("en", "zh")
        for name, disabled in (("on", ()), ("off", AXIS))
    }


def simulate(
    split: str, language: str, *, users: int, embedder: object | None = None, disabled: tuple[str, ...] = ()
) -> list[Event]:
    """Live through some users' months with a real store."""
    script = tomllib.loads(files("triaxis_eval").joinpath(f"data/predictions/{split}.toml").read_text("utf-8"))
    settings = {"worker": False, "vector_index": None, "disabled": disabled}
    with TemporaryDirectory() as folder, Memory(folder, embedder=embedder, settings=settings) as memory:
        return [event for user in range(users) for event in _live(memory, f"{language}{user}", script[language])]


def _live(memory: Memory, user: str, script: dict[str, Any]) -> Iterator[Event]:
    rng = random.Random(user)
    habits = [
        Habit(
            situations.split("|"),
            (first.split("|"), second.split("|")),
            rate=rng.choice(_RATES),
            changes_at=rng.randint(10, 14) if place % 2 else _ROUNDS,
        )
        for place, (situations, first, second) in enumerate(rng.sample(script["habits"], _HABITS_PER_USER))
    ]
    for round_ in range(_ROUNDS):
        for place, habit in enumerate(habits):
            now = _START + timedelta(days=round_ * len(habits) + place, hours=9)
            situation, response = rng.choice(habit.situations), habit.draw(rng)
            claim = habit.claim(memory.predict(situation, user_id=user, now=now))
            recalled = bool(memory.recall(situation, user_id=user, now=now).predictions)
            yield Event(habit, [*habit.history], claim, recalled, situation not in habit.used, response)
            habit.history.append(response)
            habit.used.add(situation)
            wording = rng.choice((*habit.responses, script["others"].split("|"))[response])
            texts = rng.choice(script["frames"].split("|")).format(s=situation, r=wording).split("//")
            for text in rng.sample(script["chatter"].split("|"), 2):
                texts.insert(rng.choice([0, len(texts)]), text)
            messages = [
                {"role": "user", "content": text, "at": now + timedelta(minutes=30 * (i + 1))}
                for i, text in enumerate(texts)
            ]
            memory.add(messages, user_id=user, session_id=f"{now:%F}")
        if not memory.consolidate(user_id=user, now=now + timedelta(hours=6)).ok:
            raise RuntimeError("Consolidation failed.")


def score(events: list[Event]) -> dict[str, float]:
    """Score the events of habits that had already shown one response three times.

    `brier` and `brier_running_frequency` score the same claims. The frequency is that of the claimed response in
    the habit's true history, so it never misreads a message. The `all_events` pair scores every eligible event
    over three outcomes (first, second, other), where silence counts as expecting neither response.
    """
    eligible = [event for event in events if max(map(event.earlier.count, (0, 1))) >= _ELIGIBLE_AFTER]
    figures = {
        "eligible": len(eligible),
        "coverage": fmean(event.claim is not None for event in eligible),
        "coverage_in_recall": fmean(event.recalled for event in eligible),
        "coverage_of_new_wordings": fmean(event.claim is not None for event in eligible if event.new_wording),
        "brier_all_events": fmean(_three_way(_chances(event), event.response) for event in eligible),
        "brier_all_events_running_frequency": fmean(_three_way(_shares(event), event.response) for event in eligible),
    }
    claims = [
        (event.claim[1], _shares(event).get(event.claim[0], 0.0), event.claim[0] == event.response)
        for event in eligible
        if event.claim
    ]
    if claims:
        confidence, frequency, happened = np.array(claims, float).T
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - happened)
        figures |= {
            "calibration_error": float(np.abs(gaps).sum() / len(claims)),
            "brier": float(np.mean((confidence - happened) ** 2)),
            "brier_running_frequency": float(np.mean((frequency - happened) ** 2)),
        }
    return figures | _revisions(events)


def _shares(event: Event) -> dict[int | None, float]:
    return {response: times / len(event.earlier) for response, times in Counter(event.earlier).items()}


def _chances(event: Event) -> dict[int | None, float]:
    if event.claim is None or event.claim[0] is None:
        return {_OTHER: 1.0}
    return {event.claim[0]: event.claim[1], _OTHER: 1 - event.claim[1]}


def _three_way(chances: dict[int | None, float], response: int) -> float:
    return sum((chances.get(outcome, 0.0) - (outcome == response)) ** 2 for outcome in (0, 1, _OTHER))


def _revisions(events: list[Event]) -> dict[str, float]:
    """Count the contrary events until the new response is the one predicted. Every event after a change is one."""
    waits: dict[int, int] = {}
    for event in events:
        if (contrary := len(event.earlier) - event.habit.changes_at) >= 0:
            wait = contrary if event.claim and event.claim[0] == 1 else _ROUNDS
            waits[id(event.habit)] = min(wait, waits.get(id(event.habit), _ROUNDS))
    return {
        "changed_habits": len(waits),
        "revised_within_five": fmean(wait <= _CONTRARY_EVENTS for wait in waits.values()),
        "median_events_to_revise": float(np.median(list(waits.values()))),
    }

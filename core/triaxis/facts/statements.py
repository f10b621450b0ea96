"""A statement, and the slots that it can fill."""

from dataclasses import dataclass
from enum import StrEnum

SELF = "self"


class Slot(StrEnum):
    """What a fact is about."""

    NAME = "name"
    AGE = "age"
    BIRTHDAY = "birthday"
    HOME = "home"
    HOMETOWN = "hometown"
    OCCUPATION = "occupation"
    EMPLOYER = "employer"
    EDUCATION = "education"
    RELATIONSHIP = "relationship"
    FAMILY = "family"
    PET = "pet"
    HEALTH = "health"
    ALLERGY = "allergy"
    DIET = "diet"
    LIKE = "like"
    FAVOURITE = "favourite"
    SKILL = "skill"
    LANGUAGE = "language"
    TOOL = "tool"
    POSSESSION = "possession"
    GOAL = "goal"
    HABIT = "habit"
    INSTRUCTION = "instruction"
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """One thing that a speaker asserts.

    Attributes:
        clause: The speaker's own words, verbatim.
        subject: `SELF`, or a relation in English such as "sister".
        value: The key words of the clause.
        negated: The speaker denies it or has stopped. A dislike is a negated `like`.
        past: It is told as history ("I used to").
        change: It is announced as a change or a correction.
        topic: Tells apart the things that share a slot: favourite "colour", favourite "food".
        replaces: The old value, where the clause names it ("from Vim to Zed").
    """

    clause: str
    subject: str = SELF
    slot: Slot
    value: str
    negated: bool = False
    past: bool = False
    change: bool = False
    topic: str = ""
    replaces: str = ""


@dataclass(frozen=True, slots=True)
class SlotTraits:
    """How a slot behaves.

    Attributes:
        importance: The default for its facts, from 0 to 1.
        single: It holds one value at a time for each topic.
        fixed: Life rarely changes it, so a second value is a conflict unless it comes as a correction.
        profile: Its current facts belong in every context.
    """

    importance: float
    single: bool = False
    fixed: bool = False
    profile: bool = False


SLOTS: dict[Slot, SlotTraits] = {
    Slot.NAME: SlotTraits(0.95, single=True, fixed=True, profile=True),
    Slot.AGE: SlotTraits(0.7, single=True, profile=True),
    Slot.BIRTHDAY: SlotTraits(0.75, single=True, fixed=True),
    Slot.HOME: SlotTraits(0.9, single=True, profile=True),
    Slot.HOMETOWN: SlotTraits(0.65, single=True, fixed=True),
    Slot.OCCUPATION: SlotTraits(0.9, single=True, profile=True),
    Slot.EMPLOYER: SlotTraits(0.9, single=True, profile=True),
    Slot.EDUCATION: SlotTraits(0.65),
    Slot.RELATIONSHIP: SlotTraits(0.85, single=True, profile=True),
    Slot.FAMILY: SlotTraits(0.8),
    Slot.PET: SlotTraits(0.7),
    Slot.HEALTH: SlotTraits(0.95, profile=True),
    Slot.ALLERGY: SlotTraits(1.0, profile=True),
    Slot.DIET: SlotTraits(0.9, profile=True),
    Slot.LIKE: SlotTraits(0.5),
    Slot.FAVOURITE: SlotTraits(0.55, single=True),
    Slot.SKILL: SlotTraits(0.6),
    Slot.LANGUAGE: SlotTraits(0.7),
    Slot.TOOL: SlotTraits(0.6),
    Slot.POSSESSION: SlotTraits(0.5),
    Slot.GOAL: SlotTraits(0.75, profile=True),
    Slot.HABIT: SlotTraits(0.55),
    Slot.INSTRUCTION: SlotTraits(0.9, profile=True),
    Slot.OTHER: SlotTraits(0.45),
}

"""What users state about themselves, and how one statement bears on another. Pure functions over text."""

from triaxis.facts.clauses import Clause, asserted_clauses
from triaxis.facts.grounding import Candidate, Grounding, Support, ground
from triaxis.facts.revision import Revision, revise
from triaxis.facts.rules import read_statements
from triaxis.facts.statements import SELF, SLOTS, Slot, SlotTraits, Statement

__all__ = [
    "SELF",
    "SLOTS",
    "Candidate",
    "Clause",
    "Grounding",
    "Revision",
    "Slot",
    "SlotTraits",
    "Statement",
    "Support",
    "asserted_clauses",
    "ground",
    "read_statements",
    "revise",
]

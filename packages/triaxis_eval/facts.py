"""Score fact extraction and belief revision on the model-labelled set in `data/facts`."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from triaxis.facts import Revision, Statement, read_statements, revise
from triaxis.language.terms import fold, terms

Half = Literal["dev", "test"]

_DATA = Path(__file__).parent / "data" / "facts"


@dataclass(frozen=True)
class ExtractionScore:
    """Shares of the extracted facts that are labelled, and of the labelled facts that are extracted."""

    precision: float
    recall: float


@dataclass(frozen=True)
class RevisionScore:
    """Shares that get superseded: of the pairs labelled false (`wrong`), and of those labelled true (`found`)."""

    wrong: float
    found: float


def score_extraction(half: Half, *, slots: bool = True) -> ExtractionScore:
    """Match facts one to one, by subject, polarity, overlapping value and, unless `slots` is off, slot."""
    matched = extracted = labelled = 0
    for row in _rows(f"{half}.jsonl"):
        statements = read_statements(row["text"])
        extracted += len(statements)
        labelled += len(row["facts"])
        for label in row["facts"]:
            if hit := next((found for found in statements if matches(found, label, slots=slots)), None):
                statements.remove(hit)
                matched += 1
    return ExtractionScore(precision=matched / max(extracted, 1), recall=matched / labelled)


def matches(statement: Statement, label: dict[str, Any], *, slots: bool = True) -> bool:
    """Tell whether a statement is the labelled fact. Labels hold current facts, so history counts as stopped."""
    return (
        statement.subject == label["subject"]
        and (statement.negated or statement.past) == label.get("negated", False)
        and (not slots or statement.slot == label["slot"])
        and (
            fold(label["value"]) in fold(statement.value) or bool({*terms(statement.value)} & {*terms(label["value"])})
        )
    )


def score_revision(half: Half) -> RevisionScore:
    """Read both messages of each pair by rule, and count the pairs where the second supersedes a fact of the first."""
    outcomes: dict[bool, list[bool]] = {False: [], True: []}
    for row in _rows(f"revisions-{half}.jsonl"):
        outcomes[row["supersedes"]].append(supersedes(row["first"], row["second"]))
    wrong, found = (sum(outcomes[label]) / len(outcomes[label]) for label in (False, True))
    return RevisionScore(wrong=wrong, found=found)


def supersedes(first: str, second: str) -> bool:
    """Tell whether any fact of the second message supersedes one of the first."""
    later = read_statements(second)
    return any(revise(old, new) is Revision.SUPERSEDES for old in read_statements(first) for new in later)


def share_of_requests_with_facts(clinc: Path) -> float:
    """Return the share of CLINC requests that yield a fact, from a gzipped JSON object of lists of `{"text"}`."""
    requests = [row["text"] for rows in json.loads(gzip.decompress(clinc.read_bytes())).values() for row in rows]
    return sum(bool(read_statements(request)) for request in requests) / len(requests)


def _rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (_DATA / name).read_text("utf-8").splitlines()]

"""What strength does to a candidate's rank."""

from triaxis.arrays import Floats
from triaxis.recall.evidence import Evidence


def strength_shares(evidence: Evidence) -> dict[str, Floats]:
    """Return named adjustments to the shortlist's scores."""
    return {}

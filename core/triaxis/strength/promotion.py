"""Which memories have earned a place in the profile."""

from sqlalchemy import Connection

from triaxis.ledger.strength import most_used
from triaxis.strength.kinds import PAINFUL_VALENCE

_LEAST_IMPORTANCE = 0.6
# A power of two, since that is when a count reaches the change log.
_LEAST_SERVINGS = 4


def worth_promoting(connection: Connection, owner: int, limit: int) -> list[int]:
    """Return the numbers of the user's important, often used statements, best first.

    The profile is shown unasked, so nothing painful, superseded, expiring or marked down by feedback is among them.
    """
    return most_used(
        connection, owner, importance=_LEAST_IMPORTANCE, valence=PAINFUL_VALENCE, servings=_LEAST_SERVINGS, limit=limit
    )

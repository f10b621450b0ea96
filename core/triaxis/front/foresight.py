"""The time axis."""

from triaxis.front.base import Front


class Foresight(Front):
    """The time axis."""

"""Learning from how recalls turn out."""

from triaxis.front.base import Front


class Learning(Front):
    """Learning from how recalls turn out."""

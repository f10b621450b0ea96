"""What is known about a user."""

from triaxis.front.base import Front


class Knowledge(Front):
    """What is known about a user."""

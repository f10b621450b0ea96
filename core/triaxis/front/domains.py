"""The domain axis."""

from triaxis.front.base import Front


class Domains(Front):
    """The domain axis."""

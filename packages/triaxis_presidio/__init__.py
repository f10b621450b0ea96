"""Presidio as Triaxis's detector of personal data. It downloads nothing and makes no network call."""

from triaxis_presidio.detector import PresidioDetector

__all__ = ["PresidioDetector"]

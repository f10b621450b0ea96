"""Personal data: what a detector builds on. Policies are applied in `guard`, and clearances in `reader`."""

from triaxis.privacy.detector import DetectionError, Detector, Finding, phrases
from triaxis.settings.privacy import Policy

__all__ = ["DetectionError", "Detector", "Finding", "Policy", "phrases"]

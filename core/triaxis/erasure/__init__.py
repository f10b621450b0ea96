"""Erasure: choose what goes, delete it with all that came from it, and clear its bytes from files and caches."""

ERASED = "[erased]"
"""What stands in a checkpoint in the place of an erased message's text."""

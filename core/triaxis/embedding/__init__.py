"""Turning text into vectors, with the default model or any other."""

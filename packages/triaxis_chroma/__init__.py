"""Chroma as Triaxis's vector index."""

from triaxis_chroma.index import ChromaIndex

__all__ = ["ChromaIndex"]

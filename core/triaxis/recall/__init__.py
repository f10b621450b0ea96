"""Recall: read the query, search each channel, rank, gate, and frame the result."""

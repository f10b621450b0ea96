"""Measuring Triaxis: recall on labelled conversations, fitting the ranker, and speed beside its peers."""

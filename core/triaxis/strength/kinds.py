"""The kinds of memory that use and repetition make, and the line past which a memory is painful."""

REFLECTION = "reflection"
"""A record that a recall went badly. Its details hold the `outcome` and the numbers of the `judged` memories."""

GENERALISATION = "generalisation"
"""A record that an episode recurs. Its details hold the number of the `example` that it quotes."""

PAINFUL_VALENCE = -0.85
"""Grief, illness and abuse lie at or below this valence. Dislikes and annoyances, however strong, lie above it."""

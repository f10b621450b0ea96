"""The memory graph: entities, the relations between them, and links between memories."""

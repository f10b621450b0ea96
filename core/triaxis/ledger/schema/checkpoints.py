"""Tables for agent frameworks' checkpoints."""

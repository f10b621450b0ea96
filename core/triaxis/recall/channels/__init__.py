"""The ways of finding memories, one module each."""

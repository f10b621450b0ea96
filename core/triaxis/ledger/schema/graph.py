"""Tables for the memory graph."""

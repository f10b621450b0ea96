"""The one source of truth. All SQL lives here, and every table of memories is keyed by owner first."""

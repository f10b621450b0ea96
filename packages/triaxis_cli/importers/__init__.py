"""Readers of other tools' files. Each yields a `Turn` for what can be stored and a `Skip` for what cannot."""

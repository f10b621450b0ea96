"""Tables for use, feedback and the log of recalls."""

"""Tables for predictions."""

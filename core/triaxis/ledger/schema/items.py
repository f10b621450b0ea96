"""Tables for key-value items."""

"""Tables for domains."""

"""Tables for the audit log."""

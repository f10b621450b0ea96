"""The types that callers pass in and get back."""

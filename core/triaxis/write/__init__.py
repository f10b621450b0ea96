"""The write path: check the input, find what is new, and commit it with its follow-up work."""

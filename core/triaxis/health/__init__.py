"""Checking a store's backends and indexes, and mending the indexes from the ledger."""

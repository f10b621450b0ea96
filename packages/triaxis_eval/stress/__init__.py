"""Trials of a store under kills, crowds, outages and size. Each returns figures, and tests run them small."""

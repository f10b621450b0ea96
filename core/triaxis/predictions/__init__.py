"""The time axis: predictions about a user, checked against what then happens."""

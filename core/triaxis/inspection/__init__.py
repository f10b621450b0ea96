"""The work behind `Inspector`."""

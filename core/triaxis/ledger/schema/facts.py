"""Tables for facts and their open conflicts."""

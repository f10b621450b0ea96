"""Reading text: terms, passages, dates and cues. The words and patterns live in `tables/`."""

"""Background work: steps that follow each owner's change log, one module per step."""

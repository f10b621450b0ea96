"""How firmly a memory is held: surprise, arousal, importance, decay, use and feedback."""

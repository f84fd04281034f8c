"""`conditions` says when each alarm is on, `texts.yaml` has its words, and `board` raises and clears it."""

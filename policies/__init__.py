"""One policy each, and their training."""

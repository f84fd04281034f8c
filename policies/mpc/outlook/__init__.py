"""What the learned hall says beyond the next move: the loss of a unit, room for more load, and worn units."""

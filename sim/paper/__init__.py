"""The DQN paper's room: a smooth surrogate of our CFD cases of it."""

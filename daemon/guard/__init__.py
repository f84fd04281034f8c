"""The guard: a pure function of its state, a snapshot and a proposal. Start at `decide`."""

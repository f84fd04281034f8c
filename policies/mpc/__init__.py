"""`mpc`: model predictive control on a model learned from the hall. Start at `policy`, with docs/develop/mpc.md."""

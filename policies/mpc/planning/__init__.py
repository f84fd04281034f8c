"""The cost, the constraints and the solver of one decision."""

"""A hall whose cooling energy comes from EnergyPlus: a second opinion on every figure of our own."""

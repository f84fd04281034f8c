"""Compares policies in simulated rooms, each through the daemon's own cycle and guard."""

"""`mpc`: learns the hall from its own sensors, and runs it at the least power that is safe. Start at `policy`."""

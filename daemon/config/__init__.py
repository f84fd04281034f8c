"""What the site file says: the hall, its wiring, and how the daemon runs."""

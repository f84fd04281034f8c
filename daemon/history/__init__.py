"""What the daemon saw and did, in one SQLite file in the state folder."""

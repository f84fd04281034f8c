"""Runs the policy at arm's length: `host` calls it, `worker` isolates it, and `advisor` replaces it when it fails."""

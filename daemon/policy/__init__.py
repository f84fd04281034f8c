"""Runs the policy at arm's length: `host` calls it, `process` isolates it, and `failover` replaces it when it fails."""

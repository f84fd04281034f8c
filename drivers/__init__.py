"""One protocol each, the simulated driver and its servers."""

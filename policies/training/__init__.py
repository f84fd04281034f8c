"""Trains agents with Stable-Baselines3. Only `command` loads without the `train` extra."""

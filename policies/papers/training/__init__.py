"""Trains agents with Stable-Baselines3. It needs the `train` extra."""

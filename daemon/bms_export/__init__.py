"""Trend exports from a building management system, for a model or a report before anything is wired."""

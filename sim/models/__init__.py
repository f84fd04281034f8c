"""Thermal models, and the data sets that they are fitted on."""

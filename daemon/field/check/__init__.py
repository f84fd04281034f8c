"""Reads every point of a site once, judges each reading, and looks for the cure of a bad one. It never writes."""

"""A room file as an OpenFOAM case."""

"""Room files: a hall as it is built, for the zonal model and for CFD."""

"""A zonal model of a data hall of any size."""

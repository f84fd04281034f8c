"""Observers that turn each snapshot into the state of the units, the load and the racks."""

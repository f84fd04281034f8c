"""What was saved, how sure that is, and whether the racks stayed cool."""

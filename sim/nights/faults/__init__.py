"""What can go wrong in a night. Racks and units count from 0 in the code, and from 1 in words."""

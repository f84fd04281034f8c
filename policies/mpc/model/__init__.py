"""The model of the inlet temperatures, how it is identified from samples, and how it is stored."""

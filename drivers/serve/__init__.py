"""`coolward sim serve`: a simulated room behind real protocols, with one module for each."""

"""The built-in policies. `builtin` lists them by name."""

"""The simulator's sub-commands, one to a module."""

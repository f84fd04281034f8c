"""The daemon's sub-commands, one to a module."""

"""The cycle, the guard, history, the command line, HTTP and systemd."""

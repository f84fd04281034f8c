"""The cycle, and what runs it in real and in virtual time."""

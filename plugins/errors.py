"""The one error that users are meant to read."""


class CoolwardError(Exception):
    """Shown without a traceback, so its text names the cause and the remedy."""

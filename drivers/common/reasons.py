"""Words for a network failure, shared by the drivers."""

import os


def reason(error: BaseException) -> str:
    """Such as "connection refused", where asyncio says "Connect call failed" and a timeout says nothing."""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno).lower()
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return str(getattr(error, "strerror", None) or error) or type(error).__name__

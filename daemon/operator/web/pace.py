"""Keeps the web's threads to a share of the interpreter, which they take from the cycle whenever they run."""

import selectors
import threading
import time

_CPU_SHARE = 0.2
_BURST_S = 0.01  # of CPU, which is more than a usual request takes
_LONGEST_REST_S = 1.0


class _Pace(threading.local):
    def __init__(self) -> None:
        self._left_s = _BURST_S
        self._at, self._used_s = time.monotonic(), time.thread_time()

    def give_way(self) -> None:
        """Blocks the calling thread until it is back within its share."""
        at, used_s = time.monotonic(), time.thread_time()
        left_s = min(self._left_s + (at - self._at) * _CPU_SHARE, _BURST_S) - (used_s - self._used_s)
        self._left_s, self._at, self._used_s = max(left_s, -_LONGEST_REST_S * _CPU_SHARE), at, used_s
        if self._left_s < 0:
            time.sleep(-self._left_s / _CPU_SHARE)


give_way = _Pace().give_way


class PacedSelector(selectors.DefaultSelector):
    """Gives way on each turn of an event loop, so that handshakes and broken requests count too."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        give_way()
        return super().select(timeout)

"""A thread beside the cycle, which can hang without holding up the cycle or the stop."""

import asyncio
import sys
import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import Self

import structlog

_log = structlog.get_logger()

_STOP_S = 3.0
# After each of a poll's hundreds of system calls, the cycle waits this long for a busy thread. Python's own is 5 ms.
_SWITCH_S = 0.0002


class Background(ABC):
    """An async context manager. Leaving it sets `_stopping` and `_wake`, and waits briefly for `_work` to return."""

    def __init__(self) -> None:
        self._stopping = False
        self._wake = threading.Event()
        self._done: Future[None] = Future()

    async def __aenter__(self) -> Self:
        sys.setswitchinterval(_SWITCH_S)
        threading.Thread(target=self._run, name=type(self).__name__, daemon=True).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopping = True
        self._wake.set()
        await asyncio.wait([asyncio.wrap_future(self._done)], timeout=_STOP_S)

    @abstractmethod
    def _work(self) -> None: ...

    def _run(self) -> None:
        try:
            self._work()
        except Exception:
            _log.exception("a service failed; control goes on", service=type(self).__name__)
        finally:
            self._done.set_result(None)

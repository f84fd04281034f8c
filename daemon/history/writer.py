"""The observer that feeds history from the cycle, which must never wait for a disk."""

import asyncio
import time
from collections import deque
from concurrent.futures import Future

import structlog

from coolward.daemon.background import Background
from coolward.daemon.events import Event, Intervened, Observer, Polled, Proposed
from coolward.daemon.history.recorder import Recorder

_log = structlog.get_logger()

_COMMIT_EVERY_S = 60.0  # readings wait this long, to spare flash storage; the audit trail does not wait
_RETRY_EVERY_S = 5.0
_STALLED_S = 1.0  # a commit this slow means a hung disk, and nobody waits for it
_QUEUED_POLLS = 200
_QUEUED_EVENTS = 20_000


class History(Background, Observer):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.fault: str | None = None  # why nothing is being stored
        self._recorder = recorder
        self._polls: deque[Event] = deque(maxlen=_QUEUED_POLLS)
        self._events: deque[Event] = deque(maxlen=_QUEUED_EVENTS)
        self._waiters: deque[Future[None]] = deque()
        self._committing_since: float | None = None

    def notice(self, event: Event) -> None:
        (self._polls if isinstance(event, Polled) else self._events).append(event)
        self._wake.set()

    async def flushed(self) -> None:
        """Also returns, at once, while the disk is failing: cooling matters more than its record."""
        since = self._committing_since
        if self.fault or self._stopping or (since is not None and time.monotonic() - since > _STALLED_S):
            return
        done: Future[None] = Future()
        self._waiters.append(done)
        self._wake.set()
        await asyncio.wrap_future(done)

    def _work(self) -> None:
        due = 0.0
        while True:
            self._wake.clear()
            stopping = self._stopping
            # Waiters are taken first, so that all that was noticed before them is in this commit.
            waiters = [self._waiters.popleft() for _ in range(len(self._waiters))]
            urgent = self._take() or self._recorder.crowded
            if stopping or waiters or time.monotonic() >= due or (urgent and not self.fault):
                self._commit()
                due = time.monotonic() + (_RETRY_EVERY_S if self.fault else _COMMIT_EVERY_S)
            for waiter in waiters:
                if waiter.set_running_or_notify_cancel():
                    waiter.set_result(None)
            if stopping:
                break
            self._wake.wait(max(due - time.monotonic(), 0))
        self._recorder.close()

    def _take(self) -> bool:
        """Hands the queued events to the recorder, and says whether any belongs to the audit trail."""
        events = [queue.popleft() for queue in (self._events, self._polls) for _ in range(len(queue))]
        for event in events:
            try:
                self._recorder.add(event)
            except Exception:
                _log.exception("history skipped an event", kind=type(event).__name__)
        return not all(isinstance(event, Polled | Proposed | Intervened) for event in events)

    def _commit(self) -> None:
        self._committing_since = time.monotonic()
        try:
            self._recorder.commit()
        except Exception as error:
            if not self.fault:
                _log.error(
                    "history cannot be stored; control goes on. Check that the daemon's user may write the state "
                    "folder and its files, and that the disk has room",
                    cause=str(error),
                )
            self.fault = str(error)
        else:
            if self.fault:
                _log.info("history is stored again")
            self.fault = None
        self._committing_since = None

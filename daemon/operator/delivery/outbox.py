"""The alarms that one destination has yet to take, and those that are on there. The state folder has a copy of both."""

import itertools
import threading
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import structlog

from coolward.daemon.background import Background
from coolward.daemon.config.operator_settings import WEBHOOK
from coolward.daemon.events import Alarm, Alarmed, AlarmKey
from coolward.daemon.operator.delivery.alarm_file import AlarmFile

_log = structlog.get_logger()

_MOST_WAITING = 1_000
_RETRY_S = 5.0


class Waiting(NamedTuple):
    number: int  # in the order of arrival
    event: Alarmed


class Outbox:
    """Any thread may use it, but only one may `save`. Nothing else touches the disk once it is made."""

    def __init__(self, state_dir: Path | None = None, destination: str = WEBHOOK) -> None:
        self.changed = threading.Event()
        self.destination = destination
        suffix = ".jsonl" if destination == WEBHOOK else f"-{destination}.jsonl"
        self._waiting_file, self._raised_file = (AlarmFile(state_dir, name + suffix) for name in ("outbox", "raised"))
        self._lock = threading.Lock()
        self._queues: dict[str, deque[Waiting]] = {"warning": deque(), "critical": deque()}
        self._numbers = itertools.count()
        self._overflowed = False
        self._raised = {event.alarm.key: event for event in self._raised_file.read()}  # taken, and not cleared since
        for event in self._waiting_file.read():
            self.add(event)

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, event: Alarmed) -> None:
        with self._lock:
            self._queues[event.alarm.severity].append(Waiting(next(self._numbers), event))
            if full := len(self) > _MOST_WAITING:
                (self._queues["warning"] or self._queues["critical"]).popleft()
        if full and not self._overflowed:
            _log.error("too many alarms wait; the oldest are dropped, warnings first", destination=self.destination)
        self._overflowed = full
        self.changed.set()

    def first(self, in_order: bool = True) -> Waiting | None:
        """The oldest, or else the oldest critical one. An alarm and its clearing keep their order either way."""
        with self._lock:
            heads = [queue[0] for queue in self._queues.values() if queue]
        return (min(heads) if in_order else heads[-1]) if heads else None

    def remove(self, waiting: Waiting) -> None:
        """For one that the destination has taken, or has refused for good."""
        event = waiting.event
        with self._lock:
            queue = self._queues[event.alarm.severity]
            if queue and queue[0] is waiting:  # unless it was pushed out while it was being sent
                queue.popleft()
            if event.active:
                self._raised[event.alarm.key] = event
            else:
                self._raised.pop(event.alarm.key, None)
        self.changed.set()

    def uncleared(self, active: Collection[AlarmKey]) -> list[Alarm]:
        """Those that are still on at the destination, though they have ended. None while a clearing may be waiting."""
        with self._lock:
            return [] if self else [event.alarm for key, event in self._raised.items() if key not in active]

    def save(self) -> None:
        with self._lock:
            raised, waiting = list(self._raised.values()), sorted(itertools.chain(*self._queues.values()))
        # In this order, a kill between the two only has an alarm sent twice.
        self._raised_file.write(raised)
        self._waiting_file.write([each.event for each in waiting])


class OutboxSaver(Background):
    """Apart from the courier's thread, so that a message that hangs delays no saving, and a hung disk no message."""

    def __init__(self, outbox: Outbox) -> None:
        super().__init__()
        self._outbox, self._wake = outbox, outbox.changed

    def _work(self) -> None:
        failing = False
        while True:
            self._wake.clear()
            stopping = self._stopping
            try:
                self._outbox.save()
                failing = False
            except OSError as error:
                if not failing:
                    _log.error("alarms that wait to be sent will not outlast a restart", cause=str(error))
                failing = True
            if stopping:
                return
            self._wake.wait(_RETRY_S if failing else None)

"""The alarms that one destination has yet to take: a queue in memory, and its copy in the state folder."""

import itertools
import json
import threading
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import structlog
from pydantic import TypeAdapter

from coolward.daemon.background import Background
from coolward.daemon.config.operator_settings import WEBHOOK
from coolward.daemon.events import Alarmed
from coolward.daemon.state.stored import store

_log = structlog.get_logger()

_HEADER = '{"version": 1}'  # then an alarm on each line, so that damage to one spares the others
_MOST_WAITING = 1_000
_RETRY_S = 5.0
_LATEST_S = 1e11  # a later time is damage, and could not be written as a date
_ALARMED = TypeAdapter(Alarmed)


def file_name(destination: str) -> str:
    return "outbox.jsonl" if destination == WEBHOOK else f"outbox-{destination}.jsonl"


class Waiting(NamedTuple):
    number: int  # in the order of arrival
    event: Alarmed


class Outbox:
    """Any thread may use it. Only its making and `save` touch the disk."""

    def __init__(self, state_dir: Path | None = None, destination: str = WEBHOOK) -> None:
        self.changed = threading.Event()
        self.destination = destination
        self._path = state_dir / file_name(destination) if state_dir else None
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._queues: dict[str, deque[Waiting]] = {"warning": deque(), "critical": deque()}
        self._numbers = itertools.count()
        self._overflowed = False
        for event in _read(self._path) if self._path else ():
            self.add(event)
        self._saved: list[Waiting] | None = None  # so that the first save also mends a damaged file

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
        with self._lock:
            queue = self._queues[waiting.event.alarm.severity]
            if queue and queue[0] is waiting:  # unless it was pushed out while it was being sent
                queue.popleft()
        self.changed.set()

    def save(self) -> None:
        with self._saving:
            if not self._path or (waiting := self._in_order()) == self._saved:
                return
            if waiting:
                store(
                    self._path, "\n".join([_HEADER, *(json.dumps(each.event, default=_fields) for each in waiting), ""])
                )
            else:
                self._path.unlink(missing_ok=True)
            self._saved = waiting

    def _in_order(self) -> list[Waiting]:
        with self._lock:
            return sorted(itertools.chain(*self._queues.values()))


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


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _read(path: Path) -> list[Alarmed]:
    try:
        header, *lines = path.read_text("ascii", "replace").strip().split("\n")
    except FileNotFoundError:
        return []
    except OSError as error:
        _log.error("alarms that waited to be sent are lost", cause=str(error))
        return []
    events = [event for line in lines if (event := _parse(line))] if header == _HEADER else []
    if header != _HEADER or len(events) < len(lines):
        cause = f"{path} is damaged, or from a later coolward"
        _log.error("alarms that waited to be sent are lost", cause=cause, recovered=len(events))
    return events


def _parse(line: str) -> Alarmed | None:
    try:
        event = _ALARMED.validate_python(json.loads(line))
    except (ValueError, RecursionError):
        return None
    return event if all(0 <= moment < _LATEST_S for moment in (event.at, event.alarm.since)) else None

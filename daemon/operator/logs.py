"""structlog to standard error: readable on a terminal, JSON otherwise. A blocked reader costs lines, never a poll."""

import logging
import math
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import structlog
from structlog.processors import JSONRenderer, TimeStamper, format_exc_info
from structlog.typing import Processor

from coolward.daemon.events import Alarmed, Event, Observer, Proposed, Steered, Writing, Written

_BACKLOG_LINES = 5000
_DRAIN_S = 1.0
log = structlog.get_logger()


class _Sink(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._start = "\r\x1b[K" if sys.stderr.isatty() else ""  # clears a progress bar
        self._lines: queue.Queue[bytes] = queue.Queue(_BACKLOG_LINES)
        self._writer = threading.Thread(target=self._write, name="log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        self._put(f"{self._start}{self.format(record)}\n".encode(errors="replace"))

    def finish(self) -> None:
        self._put(b"")
        self._writer.join(_DRAIN_S)

    def _put(self, line: bytes) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def _write(self) -> None:
        # Not through sys.stderr, whose lock a blocked write would hold at exit.
        while line := self._lines.get():
            with suppress(OSError):
                while line:
                    line = line[os.write(2, line) :]


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    renderer: Processor
    if sys.stderr.isatty():
        stamper, renderer = TimeStamper(fmt="%H:%M:%S", utc=False), structlog.dev.ConsoleRenderer(sort_keys=False)
    else:
        stamper, renderer = TimeStamper(fmt="iso"), JSONRenderer(ensure_ascii=False)
    stamps: list[Processor] = [structlog.stdlib.add_log_level, stamper, format_exc_info]
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("coolward"),
    )
    sink = _Sink()
    sink.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[sink], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("coolward").setLevel(logging.INFO)
    try:
        yield
    finally:
        sink.finish()


class AlarmLog(Observer):
    def notice(self, event: Event) -> None:
        if isinstance(event, Steered):
            log.info(event.what, who=event.who)
        elif isinstance(event, Alarmed):
            alarm = event.alarm
            names = {"alarm": alarm.code} | ({"subject": alarm.subject} if alarm.subject else {})
            if event.active:
                level = logging.ERROR if alarm.severity == "critical" else logging.WARNING
                log.log(level, alarm.happened, **names, did=alarm.did, to_do=alarm.to_do)
            elif alarm.code == "device-unreachable":
                log.info(f"{alarm.subject} has recovered.", subject=alarm.subject)
            else:
                log.info("An alarm has cleared.", cleared=alarm.code, subject=alarm.subject)


class DecisionLog(Observer):
    """A failed write is an alarm, so that its retries do not fill the log."""

    def __init__(self) -> None:
        self._writing: dict[str, Writing] = {}
        self._proposed: Proposed | None = None
        self._reason: str | None = None

    def notice(self, event: Event) -> None:
        match event:
            case Proposed():
                self._proposed = event
                if not event.early and event.setpoints.reason != self._reason:
                    self._reason = event.setpoints.reason
                    log.info("proposed", policy=event.policy, reason=self._reason)
            case Writing():
                self._writing[event.id] = replace(event, reason=event.full_reason(self._proposed))
            case Written() if (write := self._writing.pop(event.id, None)) and not event.error:
                old, new = (round(value, 2) if math.isfinite(value) else None for value in (write.old, write.new))
                log.info("wrote", crac=write.crac, setpoint=str(write.kind), old=old, new=new, reason=write.reason)

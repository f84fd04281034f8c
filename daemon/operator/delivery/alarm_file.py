"""A list of alarms in the state folder: a header, then one on each line, so that damage to one spares the others."""

import json
from dataclasses import asdict
from pathlib import Path

import structlog
from pydantic import TypeAdapter

from coolward.daemon.events import Alarmed
from coolward.daemon.state.stored import store

_log = structlog.get_logger()

_HEADER = '{"version": 1}'
_LATEST_S = 1e11  # a later time is damage, and could not be written as a date
_ALARMED = TypeAdapter(Alarmed)


class AlarmFile:
    """With no state folder it stores nothing."""

    def __init__(self, state_dir: Path | None, name: str) -> None:
        self._path = state_dir / name if state_dir else None
        self._written: list[Alarmed] | None = None  # so that the first write also mends a damaged file

    def read(self) -> list[Alarmed]:
        if not self._path:
            return []
        try:
            header, *lines = self._path.read_text("ascii", "replace").strip().split("\n")
        except FileNotFoundError:
            return []
        except OSError as error:
            _log.error("stored alarms are lost", cause=str(error))
            return []
        events = [event for line in lines if (event := _parse(line))] if header == _HEADER else []
        if header != _HEADER or len(events) < len(lines):
            cause = f"{self._path} is damaged, or from a later coolward"
            _log.error("stored alarms are lost", cause=cause, recovered=len(events))
        return events

    def write(self, events: list[Alarmed]) -> None:
        if not self._path or events == self._written:
            return
        if events:
            store(self._path, "\n".join([_HEADER, *(json.dumps(asdict(event)) for event in events), ""]))
        else:
            self._path.unlink(missing_ok=True)
        self._written = events


def _parse(line: str) -> Alarmed | None:
    try:
        event = _ALARMED.validate_python(json.loads(line))
    except (ValueError, RecursionError):
        return None
    return event if all(0 <= moment < _LATEST_S for moment in (event.at, event.alarm.since)) else None

"""Stores events, in batches. It blocks on the disk, so the daemon runs it in a thread."""

import sqlite3
from collections import deque
from dataclasses import asdict
from pathlib import Path

import structlog

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.operator_settings import Retention
from coolward.daemon.events import Alarmed, Event, Intervened, Polled, Proposed, Steered, Writing, Written
from coolward.daemon.history import store
from coolward.daemon.history.points import pack_proposal
from coolward.daemon.history.rollup import PERIOD_S, Rollup, Row
from coolward.daemon.history.views import TRAIL_COLUMNS

_log = structlog.get_logger()

# Rows kept for a later commit while the disk fails. Readings have their own bound, so they push out no audit row.
_WAITING_READINGS = 600
_WAITING_ROWS = 20_000
_EXPIRED_PER_COMMIT = 2_000  # for each table, so that a shortened retention makes no long transaction
_PERIODS_PER_BLOCK = 12  # at least, so that a report can drop the start of a short trial block
_KEPT_BRIEFLY = ("readings", "series_fine")
_KEPT_LONG = ("periods", "rack_periods", "series_hours", "excursions", *TRAIL_COLUMNS)
_OUTCOME = "outcome"  # not a table: these rows complete a write's


class Recorder:
    """Without an installation it keeps only the audit trail, and expires nothing."""

    def __init__(self, state_dir: Path, installation: Installation | None = None, starting: bool = False) -> None:
        """`starting` is for a daemon's first recorder, which ends the alarms that the last daemon left on."""
        self._state_dir, self._starting = state_dir, starting
        self._db: sqlite3.Connection | None = None
        self._readings: deque[Row] = deque(maxlen=_WAITING_READINGS)
        self._rows: deque[Row] = deque(maxlen=_WAITING_ROWS)
        self._stored_s = 0.0
        self._rollup: Rollup | None = None
        self._proposed: Proposed | None = None
        self._retention = installation.operator.history if installation else Retention()
        if installation:
            trial = installation.operator.trial
            period_s = min(PERIOD_S, trial.block_hours * 3600 / _PERIODS_PER_BLOCK) if trial else PERIOD_S
            self._rollup = Rollup(installation.site, period_s)

    @property
    def crowded(self) -> bool:
        return len(self._readings) > _WAITING_READINGS / 2 or len(self._rows) > _WAITING_ROWS / 2

    def add(self, event: Event) -> None:
        for row in self._rows_of(event):
            (self._readings if row.table in _KEPT_BRIEFLY else self._rows).append(row)

    def commit(self) -> None:
        """If this raises, the rows wait for the next commit."""
        try:
            self._commit()
        except sqlite3.Error as error:
            if not store.is_corrupt(error):
                self.close()
                raise
            aside = store.set_aside(self._state_dir)
            self.close()
            _log.error("history was damaged; a new file takes over", cause=str(error), kept_as=str(aside))
            self._commit()

    def close(self) -> None:
        db, self._db = self._db, None
        if db:
            db.close()

    def _rows_of(self, event: Event) -> list[Row]:
        match event:
            case Polled() if self._rollup:
                return self._rollup.add(event)
            case Proposed(at, policy, setpoints, decision_ms, early) if self._rollup:
                self._proposed = event
                said = {"at": at, "policy": policy, "reason": setpoints.reason, "decision_ms": decision_ms}
                points = {"layout": self._rollup.layout, "points": pack_proposal(self._rollup.site, setpoints)}
                return [Row("proposals", {**said, "early": early, **points})]
            case Intervened():
                return [Row("interventions", asdict(event))]
            case Writing():
                values = asdict(event) | {"reason": event.full_reason(self._proposed)}
                values["write_id"] = values.pop("id")
                return [Row("writes", values)]
            case Written():
                return [Row(_OUTCOME, asdict(event))]
            case Alarmed(at, alarm, active):
                said = {name: getattr(alarm, name) for name in TRAIL_COLUMNS["alarms"][1:]}
                return [Row("alarms", {"at": at, "active": active, **said})]
            case Steered():
                return [Row("changes", asdict(event))]
        return []

    def _commit(self) -> None:
        if not (self._state_dir / store.FILE_NAME).exists():
            self.close()  # someone has removed it, and what went to the open file would be lost
        fresh = self._db is None
        db = self._db = self._db or store.open_to_write(self._state_dir)
        rollup = self._rollup
        elapsed_s = rollup.recorded_s - self._stored_s if rollup else 0
        with db:
            db.execute("UPDATE clock SET recorded_s = recorded_s + ?", [elapsed_s])
            [recorded_s] = db.execute("SELECT recorded_s FROM clock").fetchone()
            if rollup and fresh:
                db.execute("INSERT OR IGNORE INTO layouts VALUES (?, ?, ?)", [rollup.layout, *rollup.described])
            if self._starting:
                _end_alarms(db, recorded_s)
            for row in (*self._rows, *self._readings):
                _store(db, row, recorded_s)
            if rollup and self._readings:
                for row in rollup.open_rows():
                    _store(db, row, recorded_s)
                for table in _KEPT_BRIEFLY:
                    _expire(db, table, recorded_s - self._retention.readings_days * 86_400)
                for table in _KEPT_LONG:
                    _expire(db, table, recorded_s - self._retention.keep_days * 86_400)
        self._stored_s += elapsed_s
        self._starting = False
        self._rows.clear()
        self._readings.clear()


def _store(db: sqlite3.Connection, row: Row, recorded_s: float) -> None:
    # SQLite refuses a lone surrogate, which JSON can carry, and one such text would hold up every later row.
    values = {
        name: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for name, value in row.values.items()
    }
    if row.table == _OUTCOME:
        db.execute(
            "UPDATE writes SET read_back = :read_back, error = :error,"
            " outcome = CASE WHEN :error IS NULL THEN 'written' ELSE 'failed' END"
            " WHERE id = (SELECT id FROM (SELECT id, write_id FROM writes ORDER BY id DESC LIMIT 5000)"
            " WHERE write_id = :id LIMIT 1)",
            values,
        )
    else:
        db.execute(
            f"INSERT OR REPLACE INTO {row.table} (recorded_s, {', '.join(values)}) VALUES (?{', ?' * len(values)})",
            [int(recorded_s), *values.values()],
        )


def _end_alarms(db: sqlite3.Connection, recorded_s: float) -> None:
    """Those that the last daemon left on end at its last reading."""
    db.execute(
        "INSERT INTO alarms (recorded_s, at, active, code, subject, severity, happened, did, to_do)"
        " SELECT ?, max(at, coalesce((SELECT at FROM readings ORDER BY id DESC LIMIT 1), at)), 0, code, subject,"
        " severity, happened, 'It stopped. If the cause was still there at its next start, it said so again.', to_do"
        " FROM alarms WHERE active AND id IN (SELECT max(id) FROM alarms GROUP BY code, subject)",
        [int(recorded_s)],
    )


def _expire(db: sqlite3.Connection, table: str, before_s: float) -> None:
    oldest = db.execute(f"SELECT id, recorded_s FROM {table} ORDER BY id LIMIT 1").fetchone()
    if oldest and oldest[1] < before_s:
        db.execute(f"DELETE FROM {table} WHERE id < ? AND recorded_s < ?", [oldest[0] + _EXPIRED_PER_COMMIT, before_s])

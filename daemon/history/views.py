"""What the page and the API ask of history: trends, and the audit trail a page at a time."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from coolward.daemon.history.rollup import PERIOD_S
from coolward.daemon.history.store import reading

Trail = Literal["writes", "interventions", "proposals", "alarms", "changes"]

TRAIL_COLUMNS: dict[Trail, tuple[str, ...]] = {
    "writes": ("crac", "kind", "old", "new", "reason", "outcome", "read_back", "error"),
    "interventions": ("crac", "kind", "proposed", "allowed", "reason"),
    "proposals": ("policy", "reason", "decision_ms", "early"),
    "alarms": ("active", "code", "subject", "severity", "happened", "did", "to_do"),
    "changes": ("who", "what"),
}

_STEPS = 240  # in a trend, at most
_EVERY_POLL_S = 6 * 3600  # shorter trends come from the readings, longer ones from the roll-ups
_MEANS = ("mean_inlet_c", "supply_c", "fan_pct", "it_kw", "cooling_kw", "fallback_kw")
_METERED = {  # a poll has the label of its period
    "periods": "min({})",
    "readings": "min(ifnull((SELECT {} FROM periods WHERE at < readings.at ORDER BY at DESC LIMIT 1), 0))",
}


class TrendPoint(BaseModel):
    at: float = Field(description="the first moment recorded in this step")
    seconds: float = Field(description="the time recorded in it")
    max_inlet_c: float | None
    headroom_k: float | None = Field(description="the least distance from an inlet to its own redline")
    mean_inlet_c: float | None
    supply_c: float | None
    fan_pct: float | None
    it_kw: float | None
    cooling_kw: float | None
    fallback_kw: float | None
    it_metered: bool = Field(description="whether a meter showed all of it")
    cooling_metered: bool
    saved_kwh: float = Field(description="an estimate against the fallback setpoints, in control mode only")


def read_trend(state_dir: Path, since: float, until: float) -> list[TrendPoint]:
    means = ", ".join(f"sum({name} * seconds) / sum(seconds * ({name} IS NOT NULL))" for name in _MEANS)
    with reading(state_dir) as db:
        span = "at BETWEEN :since AND :until"
        bounds = {"since": since, "until": until}
        # The steps divide what was recorded, so that a young history is drawn in full detail.
        first, first_poll = (
            db.execute(f"SELECT ifnull(min(at), :until) FROM {table} WHERE {span}", bounds).fetchone()[0]
            for table in ("periods", "readings")
        )
        expired = first_poll - first > PERIOD_S
        table, first = ("periods", first) if expired or until - first_poll > _EVERY_POLL_S else ("readings", first_poll)
        metered = ", ".join(_METERED[table].format(name) for name in ("it_metered", "cooling_metered"))
        rows = db.execute(
            f"SELECT min(at), sum(seconds), max(max_inlet_c), min(headroom_k), {means}, {metered},"
            " total((fallback_kw - cooling_kw) * seconds * (mode = 'control')) / 3600"
            f" FROM {table} WHERE {span} GROUP BY CAST((at - :first) / :step_s AS INTEGER) ORDER BY 1",
            bounds | {"first": first, "step_s": (until - first + 1) / _STEPS},
        ).fetchall()
    return [TrendPoint(**dict(zip(TrendPoint.model_fields, row, strict=True))) for row in rows]


def read_trail(state_dir: Path, trail: Trail, before: int | None, limit: int) -> list[dict[str, Any]]:
    """The newest entries first. `before` is the `id` of the last one already seen."""
    names = ("id", "at", *TRAIL_COLUMNS[trail])
    with reading(state_dir) as db:
        rows = db.execute(
            f"SELECT {', '.join(names)} FROM {trail} WHERE id < ifnull(?, 1e18) ORDER BY id DESC LIMIT ?",
            [before, limit],
        )
        return [dict(zip(names, row, strict=True)) for row in rows]

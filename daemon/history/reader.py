"""Reads the roll-ups, for reports. `since` and `until` are seconds since 1970; a period counts where it starts."""

import math
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.history.humidity import Humidity
from coolward.daemon.history.store import reading
from coolward.plugins import Array, Mask, Site

_NUMBERS = (
    *("at", "seconds", "block", "it_kw", "cooling_kw", "fallback_kw", "supply_c", "fan_pct", "mean_inlet_c"),
    *("max_inlet_c", "excess_k", "shortfall_k", "over_s", "blind_s"),
)
_PERIOD = np.dtype(
    [("policy", object), ("arm", "U8")]
    + [(name, bool) for name in ("control", "it_metered", "cooling_metered")]
    + [(name, float) for name in ("run", "time_s", "saving_margin_kw", *_NUMBERS)]
)
_SHORTEST_GAP_S = 1.0
_RACK_PERIODS_IN_SPAN = "rack_periods WHERE +at + seconds > ? AND +at < ?"


@dataclass(frozen=True)
class Periods:
    """The hall, in the order recorded: five minutes a period, or less where a label changes. NaN is unknown."""

    at: Array  # the start
    seconds: Array
    gap_s: Array  # the unrecorded time just before it; a step of the clock while the daemon runs is no gap
    control: Mask  # False in shadow mode
    policy: NDArray[np.str_]
    arm: NDArray[np.str_]  # "policy", "baseline", or "" outside a trial
    block: Array
    it_kw: Array
    it_metered: Mask  # False: estimated from the units' air
    cooling_kw: Array
    cooling_metered: Mask
    fallback_kw: Array  # an estimate of `cooling_kw` at the fallback setpoints
    saving_margin_kw: Array  # half of its range; none was stored before format 3
    supply_c: Array
    fan_pct: Array
    mean_inlet_c: Array
    max_inlet_c: Array
    excess_k: Array  # the inlets' mean distance above 27 °C: RCI_HI is 100 × (1 − its mean / 5)
    shortfall_k: Array  # and below 18 °C: RCI_LO is 100 × (1 − its mean / 3)
    over_s: Array  # with any rack over its redline
    blind_s: Array  # with any rack unread


@dataclass(frozen=True)
class RackRecord:
    name: str
    redline_c: float  # the latest
    worst_c: float  # NaN if it was never read
    seen_s: float  # with a good reading
    over_s: float  # over the redline of the time
    recorded_s: float  # for which the site had this rack


@dataclass(frozen=True)
class HumidityRecord:
    name: str
    min_pct: float  # the latest limits
    max_pct: float
    lowest_pct: float
    highest_pct: float
    seen_s: float
    outside_s: float  # outside the limits of the time


def read_periods(state_dir: Path, since: float = -math.inf, until: float = math.inf) -> Periods:
    with reading(state_dir) as db:
        margin = "saving_margin_kw" if db.execute("PRAGMA user_version").fetchone()[0] >= 3 else "NULL"
        rows = db.execute(
            f"SELECT policy, ifnull(arm, ''), mode = 'control', it_metered, cooling_metered, run, time_s,"
            f" {margin}, {', '.join(_NUMBERS)} FROM periods WHERE +at >= ? AND +at < ? ORDER BY id",
            [since, until],
        )
        table = np.fromiter(rows, _PERIOD)
    same_run = np.diff(table["run"]) == 0
    gap_s = np.zeros(len(table))
    gap_s[1:] = np.where(same_run, np.diff(table["time_s"]), np.diff(table["at"])) - table["seconds"][:-1]
    return Periods(
        gap_s=np.where(gap_s < _SHORTEST_GAP_S, 0, gap_s),
        policy=table["policy"].astype(str),
        saving_margin_kw=table["saving_margin_kw"],
        **{name: table[name] for name in ("arm", "control", "it_metered", "cooling_metered", *_NUMBERS)},
    )


def read_racks(state_dir: Path, since: float = -math.inf, until: float = math.inf) -> list[RackRecord]:
    """Every rack that the site had in that time, to the hour."""
    totals: dict[int, tuple[Array, Array, float]] = {}
    with reading(state_dir) as db:
        for layout, seconds, packed in db.execute(
            f"SELECT layout, seconds, racks FROM {_RACK_PERIODS_IN_SPAN} ORDER BY id", [since, until]
        ):
            values = np.frombuffer(packed, "<f4").reshape(3, -1).astype(float)
            worst_c, times_s, recorded_s = totals.pop(layout, (values[0], 0 * values[1:], 0.0))
            totals[layout] = np.fmax(worst_c, values[0]), times_s + values[1:], recorded_s + seconds
        sites = {layout: read_site(db, layout) for layout in totals}
    records: dict[str, RackRecord] = {}
    for layout, (worst_c, (seen_s, over_s), recorded_s) in totals.items():
        for index, rack in enumerate(sites[layout].racks):
            before = records.get(rack.name) or RackRecord(rack.name, rack.redline_c, math.nan, 0, 0, 0)
            records[rack.name] = RackRecord(
                name=rack.name,
                redline_c=rack.redline_c,
                worst_c=round(float(np.fmax(before.worst_c, worst_c[index])), 3),
                seen_s=before.seen_s + float(seen_s[index]),
                over_s=before.over_s + float(over_s[index]),
                recorded_s=before.recorded_s + recorded_s,
            )
    return list(records.values())


def read_humidity(state_dir: Path, since: float = -math.inf, until: float = math.inf) -> list[HumidityRecord]:
    """Every rack whose humidity was read in that time, to the hour."""
    totals: dict[int, Humidity] = {}
    with reading(state_dir) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] == 1:  # which kept none
            return []
        for layout, packed in db.execute(
            f"SELECT layout, humidity FROM {_RACK_PERIODS_IN_SPAN} AND humidity IS NOT NULL ORDER BY id", [since, until]
        ):
            totals[layout] = Humidity.unpack(packed).after(totals.pop(layout, None))
        sites = {layout: read_site(db, layout) for layout in totals}
    by_name: dict[str, Humidity] = {}
    limits_pct = {}
    for layout, total in totals.items():
        for index in np.flatnonzero(total.seen_s).tolist():
            name = sites[layout].racks[index].name
            by_name[name] = Humidity(*(values[index] for values in total)).after(by_name.get(name))
            limits_pct[name] = sites[layout].humidity_range_pct[:, index].tolist()
    return [HumidityRecord(name, *limits_pct[name], *np.round(own, 3).tolist()) for name, own in by_name.items()]


def read_site(db: sqlite3.Connection, layout: int) -> Site:
    """The site as it was when a row with this layout was stored."""
    return Site.model_validate_json(db.execute("SELECT site FROM layouts WHERE id = ?", [layout]).fetchone()[0])

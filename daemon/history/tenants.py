"""What history holds of each tenant. A rack counts for the tenant that had it at the time."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from coolward.daemon.history.excursions import Breach
from coolward.daemon.history.humidity import Humidity
from coolward.daemon.history.reader import read_site
from coolward.daemon.history.store import reading
from coolward.plugins import Array, Site

_IN_SPAN = "+at + seconds > :since AND +at < :until"


class Excursion(NamedTuple):
    at: float
    seconds: float
    breach: Breach
    rack: str  # the one that was furthest beyond its limit
    worst: float | None


class RackHours(NamedTuple):
    """Totals of the hourly roll-ups: each field has a value for every rack, or for one."""

    worst_c: Array
    over_s: Array
    unread_s: Array
    recorded_s: Array
    humidity: Humidity

    def after(self, earlier: "RackHours | None") -> "RackHours":
        if earlier is None:
            return self
        seconds = self.over_s + earlier.over_s, self.unread_s + earlier.unread_s, self.recorded_s + earlier.recorded_s
        return RackHours(np.fmax(self.worst_c, earlier.worst_c), *seconds, self.humidity.after(earlier.humidity))

    def of(self, rack: int) -> "RackHours":
        humidity = Humidity(*(values[rack] for values in self.humidity))
        return RackHours(self.worst_c[rack], self.over_s[rack], self.unread_s[rack], self.recorded_s[rack], humidity)


@dataclass
class TenantRecord:
    first: float = math.inf
    last: float = -math.inf
    recorded_s: float = 0
    excursions: list[Excursion] = field(default_factory=list)
    racks: dict[str, RackHours] = field(default_factory=dict)
    limits: dict[str, tuple[float, float, float]] = field(default_factory=dict)  # the latest: redline and humidity
    # Before the site file named any tenant, no excursion was stored, and the hourly roll-ups give only a bound.
    presumed_s: float = 0
    at_most_s: dict[Breach, float] = field(default_factory=lambda: dict.fromkeys(get_args(Breach), 0.0))


class _Layout:
    """The totals of the hours that share one site."""

    def __init__(self, site: Site, present: Site) -> None:
        self.site = site
        self.presumed = not any(rack.tenant for rack in (*site.racks, *site.unsensed_racks))
        tenants = {rack.name: rack.tenant for rack in (present if self.presumed else site).racks}
        self.tenants, self.whose = np.unique([tenants.get(rack.name) or "" for rack in site.racks], return_inverse=True)
        self.hours: RackHours | None = None
        self.first, self.last, self.seconds = math.inf, -math.inf, 0.0
        self.at_most_s = np.zeros((len(get_args(Breach)), len(self.tenants)))

    def add(self, start: float, end: float, hours: RackHours) -> None:
        self.hours = hours.after(self.hours)
        self.first, self.last, self.seconds = min(self.first, start), max(self.last, end), self.seconds + end - start
        if self.presumed:
            breaches = hours.over_s, hours.humidity.outside_s, hours.unread_s
            self.at_most_s += np.minimum([np.bincount(self.whose, seconds) for seconds in breaches], end - start)

    def add_to(self, records: dict[str, TenantRecord]) -> None:
        assert self.hours
        for tenant, at_most_s in zip(self.tenants.tolist(), self.at_most_s.T.tolist(), strict=True):
            record = records[tenant]
            record.first, record.last = min(record.first, self.first), max(record.last, self.last)
            record.recorded_s += self.seconds
            record.presumed_s += self.seconds * self.presumed
            for breach, seconds in zip(get_args(Breach), at_most_s, strict=True):
                record.at_most_s[breach] += seconds
        for index, (rack, tenant) in enumerate(zip(self.site.racks, self.tenants[self.whose].tolist(), strict=True)):
            record = records[tenant]
            record.racks[rack.name] = self.hours.of(index).after(record.racks.get(rack.name))
            min_pct, max_pct = self.site.humidity_range_pct[:, index].tolist()
            record.limits[rack.name] = rack.redline_c, min_pct, max_pct


def read_tenants(state_dir: Path, present: Site, since: float, until: float) -> dict[str, TenantRecord]:
    records: dict[str, TenantRecord] = defaultdict(TenantRecord)
    with reading(state_dir) as db:
        db.execute("BEGIN")
        for layout in _layouts(db, present, since, until):
            layout.add_to(records)
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'excursions'").fetchone():
            for tenant, *excursion in db.execute(
                "SELECT tenant, max(at, :since), min(at + seconds, :until) - max(at, :since), breach, rack, worst"
                f" FROM excursions WHERE {_IN_SPAN} ORDER BY at",
                {"since": since, "until": until},
            ):
                records[tenant].excursions.append(Excursion(*excursion))
    return {tenant: record for tenant, record in records.items() if tenant and record.recorded_s}


def _layouts(db: sqlite3.Connection, present: Site, since: float, until: float) -> list[_Layout]:
    """The latest comes last."""
    layouts: dict[int, _Layout] = {}
    rows = db.execute(f"SELECT * FROM rack_periods WHERE {_IN_SPAN} ORDER BY id", {"since": since, "until": until})
    for row in (dict(zip((name for name, *_ in rows.description), row, strict=True)) for row in rows):
        layout = layouts.pop(row["layout"], None) or _Layout(read_site(db, row["layout"]), present)
        layouts[row["layout"]] = layout
        worst_c, seen_s, over_s = np.frombuffer(row["racks"], "<f4").reshape(3, -1).astype(float)
        unmeasured = Humidity(worst_c * np.nan, worst_c * np.nan, 0 * seen_s, 0 * seen_s)
        humidity = Humidity.unpack(row["humidity"]) if row.get("humidity") else unmeasured
        unread_s = np.maximum(row["seconds"] - seen_s, 0).round(2)  # what is stored has single precision
        start, end = max(row["at"], since), min(row["at"] + row["seconds"], until)
        layout.add(start, end, RackHours(worst_c, over_s, unread_s, np.full_like(seen_s, row["seconds"]), humidity))
    return list(layouts.values())

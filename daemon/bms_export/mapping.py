"""Says which of an export's points is which signal of which rack or unit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from coolward.daemon.bms_export.trend import Trend
from coolward.plugins import CoolwardError, Kind, Signal
from coolward.plugins.catalogue import Point
from coolward.plugins.loader import choices
from coolward.plugins.tables import name_key, read_table
from coolward.plugins.tables.cells import unit_named

COLUMNS = ("point", "rack", "crac", "signal", "unit")
_SIGNALS: dict[str, dict[str, Point]] = {
    "rack": {"inlet": Signal.INLET, "power": Signal.RACK_POWER},
    "crac": {
        "supply": Signal.SUPPLY,
        "supply_setpoint": Kind.TEMPERATURE,
        "fan": Kind.FAN,
        "power": Signal.CRAC_POWER,
    },
    "hall": {"it_power": Signal.IT_POWER, "cooling_power": Signal.COOLING_POWER},
}
# Names that need no mapping: those of a data set's columns.
_PLAIN_NAMES: dict[Point, str] = {
    Kind.TEMPERATURE: r"(.+)_supply_setpoint_[cf]",
    Signal.SUPPLY: r"(.+)_supply_[cf]",
    Kind.FAN: r"(.+)_fan_pct",
    Signal.INLET: r"(.+)_inlet(?:_?[a-z\d]+)?_[cf]",
    Signal.IT_POWER: r"()it_kw",
    Signal.COOLING_POWER: r"()cooling_kw",
    Signal.CRAC_POWER: r"(cra[ch].*)_kw",
    Signal.RACK_POWER: r"(.+)_kw",
}
_NO_RACK = re.compile("total|chiller|pump|tower|cool|fan|ups|main|building|site")


class Mapped(NamedTuple):
    parts: list[Trend]  # one point, from each file that has it
    owner: str
    signal: Point
    unit: str | None = None  # the mapping's, which goes over each part's own


def map_trends(trends: Sequence[Trend], mapping: Path | None) -> list[Mapped]:
    points: dict[str, list[Trend]] = defaultdict(list)
    for trend in trends:
        if any(other.table.path == trend.table.path for other in points[trend.names[0]]):
            raise CoolwardError(f"{trend.table.path} has two columns named '{trend.names[0]}'. Rename or delete one.")
        points[trend.names[0]].append(trend)
    mapped = _without_plant(list(_by_name(points))) if mapping is None else list(_by_file(points, mapping))
    if not any(each.signal is Signal.INLET for each in mapped):
        raise CoolwardError(
            f"None of the export's {len(points)} points is known to be a rack's inlet. Run `coolward report EXPORT "
            "--list-points > points.csv`, fill in its rack, crac and signal columns, and pass `--points points.csv`."
        )
    return mapped


def _by_name(points: dict[str, list[Trend]]) -> Iterator[Mapped]:
    for parts in points.values():
        names = [re.sub(r"[^\w-]+", "_", name.lower().replace("%", "pct")).strip("_") for name in parts[0].names]
        if parts[0].unit in ("C", "F", "%"):  # given apart from the name
            names += [f"{name}_{name_key(parts[0].unit)}" for name in names]
        for name, (signal, pattern) in product(names, _PLAIN_NAMES.items()):
            if match := re.fullmatch(pattern, name):
                yield Mapped(parts, match[1], signal)
                break


def _without_plant(mapped: list[Mapped]) -> list[Mapped]:
    """A name like chiller_kw or total_kw is no rack's, and must not add to the IT load."""
    racks = {each.owner for each in mapped if each.signal is Signal.INLET}
    return [
        each
        for each in mapped
        if each.signal is not Signal.RACK_POWER or each.owner in racks or not _NO_RACK.search(each.owner)
    ]


def _by_file(points: dict[str, list[Trend]], path: Path) -> Iterator[Mapped]:
    known = defaultdict(set)
    for name, parts in points.items():
        for alias in (*parts[0].names, name.rpartition("/")[2]):
            known[name_key(alias)].add(name)
    table = read_table(path, expect=COLUMNS)
    absent = [column for column in ("rack", "crac", "unit") if table.find(column) is None]
    texts = [[""] * len(table) if column in absent else table.text(column) for column in COLUMNS]
    taken = set()
    for row, (point, rack, crac, typed, unit) in enumerate(zip(*texts, strict=True)):
        if not (rack or crac or typed):
            continue
        names = {point} & points.keys() or known[name_key(point)]
        if len(names) != 1:
            examples = choices(point, names or points).partition("The choices")[0]
            complaint = f"names {len(names)} points of the export. {examples}`--list-points` shows their full names"
            raise table.error(row, "point", complaint)
        whose = "rack" if rack else "crac" if crac else "hall"
        signal = next((signal for word, signal in _SIGNALS[whose].items() if name_key(word) == name_key(typed)), None)
        if signal is None:
            raise table.error(row, "signal", f"is not a signal of a {whose}. {choices(typed, _SIGNALS[whose])[:-1]}")
        if whose != "hall" and signal is not Signal.INLET and (rack or crac, signal) in taken:
            raise table.error(row, "signal", f"is given twice for {rack or crac}. Keep one")
        taken.add((rack or crac, signal))
        parts = points[next(iter(names))]
        yield Mapped(parts, rack or crac, signal, unit_named(unit) or unit or None)

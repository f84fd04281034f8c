"""Naming schemes drawn at random from parts."""

import random
import re
from collections import Counter

from coolward.daemon.discover.assign import assign
from coolward.plugins import FoundPoint

PREFIXES = ["", "FRA2", "DH1", "LON3 L2", "Site B1 Hall 2", "NAE 7 FC 1", "2F", "Acme Prod", "Building A Room 101"]
RACKS = [
    *("{row}{place:02}", "Rack {row}{place}", "CAB {row} {place:02}", "R{rack:03}", "Row {row} Rack {place}"),
    *("R{number}C{place}", "Rack {number} {place:02}", "Row {number} Pos {place}", "A{row}{place:02}", "Frame {rack}"),
    *("Rack {rack}", "Pod {number} Cab {place}", "Row {row} {place:02}", "{number}{row}{place:02}"),
]
UNITS = ["CRAH {unit}", "CRAC {unit:02}", "AHU 1 {unit}", "CU{unit}", "CRAH {letter}", "ACU {unit}A", "Cooler {unit}"]
SPOTS = [
    ("Top", "Mid", "Bot"),
    ("1", "2", "3"),
    ("U10", "U22", "U40"),
    ("A", "B", "C"),
    ("Hi", "Mid", "Lo"),
    ("T", "M", "B"),
]
# By signal, or None for what is of no use: the unit, a value, and ways to name it.
OF_RACK = {
    "inlet": ("C", 22, ["Inlet Temp {}", "T In {}", "{} Front T", "Cold Temp {}", "Temp {}", "Intake {}", "CA T {}"]),
    "humidity": ("%RH", 45, ["Inlet RH {}", "Hum {}", "{} Front Humidity"]),
    "power": ("kW", 8, ["kW", "Power", "Total Pwr", "IT Load"]),
    None: (
        "C",
        33,
        ["Outlet Temp", "T Out 1", "Rear T Top", "Hot Temp", "Inlet Temp Limit", "Inlet Avg", "Exh", "Xyz Temp"],
    ),
}
OF_UNIT = {
    "supply": ("C", 18, ["SAT", "Supply Air Temp", "DA T", "Sup Tmp", "T Out"]),
    "return": ("C", 30, ["RAT", "Return Air Temp", "RA T", "Ret Tmp"]),
    "supply_setpoint": ("C", 18, ["SAT SP", "Supply Temp Setpoint", "Set Supply", "SP DA T"]),
    "fan_setpoint": ("%", 100, ["Fan SP", "Fan Speed Cmd", "VFD Ref"]),
    None: ("C", 14, ["CHW Supply Temp", "Supply Temp Low Limit", "Coil Temp", "SAT Alarm SP", "Glyc Sup T", "EWT"]),
}


def hall(seed):
    """Each point with its true signal and owner."""
    draw = random.Random(seed)
    prefix, rack, unit, spots = map(draw.choice, (PREFIXES, RACKS, UNITS, SPOTS))
    between, within = draw.choice(["_", ".", "/", " ", "-"]), draw.choice(["_", "-", " ", ""])
    case, role_first, has_units = (
        draw.choice([str, str, str.upper, str.lower]),
        draw.random() < 0.2,
        draw.random() < 0.8,
    )
    racks = [
        rack.format(row=row, number=number, place=place, rack=number * 10 + place)
        for number, row in enumerate("ABCDEFGH", 1)
        for place in range(1, 7)
    ]
    units = [unit.format(unit=number, letter=letter) for number, letter in enumerate("ABCD", 1)]
    for owners, roles in (racks, OF_RACK), (units, OF_UNIT):
        for signal, (symbol, value, ways) in roles.items():
            way = draw.choice(ways)
            for owner in owners:
                for role in dict.fromkeys(map(way.format, spots)):
                    parts = filter(None, (prefix, role, owner) if role_first else (prefix, owner, role))
                    # Two numbers that run together could not be read by anyone.
                    name = between.join(re.sub(r"(?<=\d) (?=\d)", "_", part).replace(" ", within) for part in parts)
                    yield FoundPoint({}, case(name), unit=symbol * has_units, value=value), signal, owner


def outcome(seed):
    """The share of the points that are right, and the rows that are wrong and have no mark."""
    points, signals, owners = zip(*hall(seed), strict=True)
    rows = assign({"bms": points})
    used = [(row, signal, owner) for row, signal, owner in zip(rows, signals, owners, strict=True) if row.whose]
    meant = Counter(name for name, _ in {(row.owner, owner) for row, _, owner in used})
    inlets = Counter(owner for owner, _ in {(owner, row.owner) for row, signal, owner in used if signal == "inlet"})
    right = [row.signal == signal and meant[row.owner] == 1 and inlets[owner] <= 1 for row, signal, owner in used]
    unmarked = [row for (row, _, _), is_right in zip(used, right, strict=True) if not (is_right or row.doubts)]
    return sum(right) / sum(map(bool, signals)), unmarked

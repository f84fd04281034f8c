"""Adds the rows of a CSV or XLSX point list to a site file's units and racks."""

import difflib
import re
from collections import Counter
from functools import cache
from typing import Any

from coolward.daemon.config.installation import PointListRead
from coolward.daemon.config.site_file.cells import fields_of, owners_value, point_in, values_in
from coolward.daemon.config.site_file.devices import Devices
from coolward.daemon.config.site_file.document import Block, Place
from coolward.daemon.config.site_file.keys import (
    MAX_POINTS,
    SIGNALS,
    OwnCracKeys,
    OwnRackKeys,
    PointListKeys,
)
from coolward.daemon.config.site_file.points import Typed
from coolward.daemon.config.site_file.problems import Problems, keys_of
from coolward.plugins import CoolwardError, Driver
from coolward.plugins.catalogue import Equipment
from coolward.plugins.loader import choices
from coolward.plugins.tables import name_key, read_table

UNUSED, DOUBT = "unused", "doubt"  # a signal and a column, as `discover` writes them

_PER_INLET = [signal.spec.key for signal in Equipment.RACK.points if signal.spec.per_inlet]
_NOT_OF_OWNER = ("device", "profile", "report_every_s", "heartbeat", "return_setpoint")
_OF_OWNER = [key for key in dict.fromkeys(keys_of(OwnRackKeys) + keys_of(OwnCracKeys)) if key not in _NOT_OF_OWNER]
_OWN_COLUMNS = ("rack", "crac", "signal", "device", "profile", "table", "address", *_OF_OWNER)
_OTHER_NAMES = {
    "rack": "cabinet rackname rackid",
    "crac": "crah coolingunit",
    "signal": "measurement quantity",
    "table": "registertype",
    "address": "register wireaddress",
    "type": "datatype",
    "scale": "multiplier factor scalefactor scaling gain",
    "unit": "units",
    "unit_id": "slave slaveid",
    "node": "nodeid",
    "control": "controlled",
}
_MEANINGS = {other: key for key, others in _OTHER_NAMES.items() for other in others.split()}
_SMALLER = 4  # divides the size limit of a table, since the daemon reads these while it controls the hall

Given = dict[tuple[str, str, str], tuple[Any, Place]]  # by section, owner and key


def add_point_lists(
    top: Block, sections: dict[str, Block], devices: Devices, problems: Problems
) -> tuple[PointListRead, ...]:
    read, given = [], Given()
    for typed in Typed.under(top, "point_lists", "").each():
        block = typed.value if isinstance(typed.value, Block) else Block(typed.place, {"file": typed.value})
        if keys := problems.validate(PointListKeys, block, "point_lists"):
            try:
                read.append(_PointList(keys, sections, devices, problems, given).add_rows())
                if sum(each.rows_read for each in read) > MAX_POINTS:
                    raise CoolwardError(f"the lists have over {MAX_POINTS:,} rows. Split the site into halls.")
            except CoolwardError as error:
                problems.add(block.place, "point_lists", str(error))
                problems.raise_any()  # the rest would only complain of what the list was to give
    return tuple(read)


class _PointList:
    def __init__(
        self, keys: PointListKeys, sections: dict[str, Block], devices: Devices, problems: Problems, given: Given
    ) -> None:
        self._table = read_table(keys.file, expect=(*_OWN_COLUMNS, *_MEANINGS), sheet=keys.sheet, smaller=_SMALLER)
        self._device = keys.device
        self._sections = sections
        self._devices = devices
        self._problems = problems
        self._given = given
        self._listed: dict[tuple[str, str], Place] = {}

    def add_rows(self) -> PointListRead:
        table = self._table
        if len(table) > MAX_POINTS:
            raise CoolwardError(f"{table.path} has over {MAX_POINTS:,} rows. List only the points that coolward uses.")
        keys = [name_key(_MEANINGS.get(name_key(name), name)) for name in table.names]
        if not {"rack", "crac", "signal"} & set(keys):
            raise CoolwardError(f"{table.path} has no column rack, crac or signal. Name its columns in the first row.")
        counts = Counter(keys)
        if twice := [name for name, key in zip(table.names, keys, strict=True) if counts[key] > 1]:
            raise CoolwardError(f"{table.path}: the columns {' and '.join(twice[:9])} say the same thing. Keep one.")
        unused, doubted = 0, []
        for line, cells in zip(table.lines.tolist(), table.cells, strict=True):
            place = Place(str(table.path), line)
            row = {key: cell for key, cell in zip(keys, cells.tolist(), strict=True) if cell}
            if row.get("signal", "").lower() == UNUSED:
                unused += 1
                continue
            doubted += [(place, row[DOUBT])] if DOUBT in row else []
            try:
                self._add(row, place)
            except ValueError as error:
                self._problems.add(place, "", str(error))
        if doubted:
            (place, doubt), *rest = doubted
            others = f", as are {len(rest):,} more" if rest else ""
            remedy = f"Clear `{DOUBT}` where a row is right, and make its signal `{UNUSED}` where it is not."
            self._problems.add(place, "", f"this row is in doubt ({doubt:.200}){others}. {remedy}")
        return PointListRead(table.path, len(table), table.passed_over, table.other_sheets, unused)

    def _add(self, row: dict[str, str], place: Place) -> None:
        device = self._devices.named_by(Block(place, {"device": row.get("device", self._device)}), "")
        if device is None:
            return None
        driver = self._devices.driver(device)
        self._refuse_near_misses(row, driver)
        changes = Block(place, values_in(row, driver.Device, but=driver.Point))
        point = Block(place, {"device": self._devices.variant(device, changes)} | point_in(row, driver))
        if "rack" in row and "crac" in row:
            raise ValueError("it names both a rack and a crac. Keep the one that the point belongs to.")
        whose = "rack" if "rack" in row else "crac" if "crac" in row else "hall"
        if whose == "hall":
            spec = SIGNALS[whose][_signal(row, whose)].spec
            return _append(self._sections[spec.of], spec.key, point)
        section, name = f"{whose}s", row[whose]
        owner = self._own(self._sections[section], name, place)
        for key in _OF_OWNER:
            if cell := row.get(name_key(key)):
                value = owners_value(key, cell)
                self._agree((section, name, key), value, place)
                if key not in owner:
                    owner.put(key, value, place)
        if "signal" not in row and "profile" in row:
            self._once(name, "profile", place)
            for key in ("device", "profile"):
                owner.put(key, point[key], place)
            return None
        return self._add_to(owner, section, name, _signal(row, whose), point)

    def _add_to(self, owner: Block, section: str, name: str, signal: str, point: Block) -> None:
        key = "inlets" if signal == "inlet" else signal
        if section == "racks" and key in _PER_INLET:
            return _append(owner, key, point)
        self._once(name, signal, point.place)
        for its_key, value in point.items():  # another list may give the same point
            self._agree((section, name, f"{signal} {its_key}"), value, point.place)
        typed = owner.get(key)
        return owner.put(key, typed.over(point) if isinstance(typed, Block) else point, point.place)

    def _agree(self, what: tuple[str, str, str], value: Any, place: Place) -> None:
        first, first_place = self._given.setdefault(what, (value, place))
        if first != value:
            _, name, key = what
            raise ValueError(f"{name} has {key} {value} here, and {first} in {first_place}. Make them agree.")

    def _once(self, name: str, signal: str, place: Place) -> None:
        if (first := self._listed.setdefault((name, signal), place)) != place:
            raise ValueError(f"the {signal} of {name} is already on line {first.line}. Keep one.")

    @staticmethod
    def _own(section: Block, name: str, place: Place) -> Block:
        """A copy, since an alias may share the block with others."""
        typed = section.get(name)
        owner = Block(typed.place, typed) if isinstance(typed, Block) else Block(place)
        section.put(name, owner, owner.place)
        return owner

    def _refuse_near_misses(self, row: dict[str, str], driver: type[Driver]) -> None:
        """Other columns, such as notes, are passed over; a misspelt scale must not be."""
        if miss := _near_miss(tuple(row), driver):
            typed = next(name for name in self._table.names if name_key(name) == miss[0])
            raise CoolwardError(
                f"{self._table.path} has a column '{typed}'. Name it {miss[1]}, or something unlike it."
            )


@cache
def _near_miss(columns: tuple[str, ...], driver: type[Driver]) -> tuple[str, str] | None:
    known = {
        name_key(key): key for key in (*keys_of(driver.Point), "unit_id", "device", "signal", "redline_c", "control")
    }
    taken = {*known, *map(name_key, _OWN_COLUMNS), *fields_of(driver.Device), "controller"}
    for column in columns:
        if column not in taken and (close := difflib.get_close_matches(column, known, 1, 0.8)):
            return column, known[close[0]]
    return None


def _append(owner: Block, key: str, point: Block) -> None:
    owner.put(key, [typed.value for typed in Typed.under(owner, key, "").each()] + [point], point.place)


def _signal(row: dict[str, str], whose: str) -> str:
    """A rack's point with no signal is an inlet. "Inlet temp 2" is one too."""
    typed = row.get("signal", "inlet" if whose == "rack" else "")
    key = re.sub(r"air|temp(erature)?|top|(?<!hu)mid(dle)?|bottom|\d+$", "", name_key(typed))
    for signal in SIGNALS[whose]:
        if key == name_key(signal):
            return signal
    owner = "a row with no rack or crac" if whose == "hall" else f"a {whose}"
    raise ValueError(f"'{typed}' is not a signal of {owner}. {choices(typed, SIGNALS[whose])}")

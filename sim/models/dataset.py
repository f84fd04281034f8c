"""Data sets: a row for each steady case, and columns named like crac1_supply_c, rack01_kw and rack01_inlet_low_c."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from coolward.plugins import Array, Columns, Conditions, CoolwardError, PointConfig, Samples
from coolward.plugins.tables import Table, name_key, read_table, safe_text


class _Quantity(NamedTuple):
    """What a column holds. Its name is its owner's, then `word`, then one of `units`, the first of which is ours."""

    word: str
    units: tuple[str, ...]
    low: float
    high: float

    def name(self, owner: str) -> str:
        return f"{owner}{self.word}_{self.units[0].lower().replace('%', 'pct')}"


_SUPPLY = _Quantity("_supply", ("C", "F", "K"), 0, 50)
_FAN = _Quantity("_fan", ("%",), 0, 110)
_POWER = _Quantity("", ("kW", "W", "MW"), 0, 1000)
_HUMIDITY = _Quantity("_humidity", ("%",), 0, 100)
_INLET = _Quantity("", ("C", "F", "K"), 0, 150)

_UNIT_ENDING = re.compile(r"_(?:deg_?)?(c|f|k|pct|percent|kw|w|mw)$")
_HEIGHTS = {2: ("low", "high"), 3: ("low", "mid", "high")}


def name_columns(cracs: int, racks: int, inlets_per_rack: int) -> Columns:
    labels = _HEIGHTS.get(inlets_per_rack, range(1, inlets_per_rack + 1))
    names = tuple(f"rack{rack + 1:02}" for rack in range(racks))
    return Columns(
        cracs=tuple(f"crac{unit + 1}" for unit in range(cracs)),
        racks=names,
        inlets=tuple(f"{rack}_inlet_{label}" for rack in names for label in labels),
    )


def read_samples(source: Path | Table) -> Samples:
    """Units and racks keep the order in which the columns name them. An empty cell is NaN."""
    sheet = _Sheet(source)
    columns = sheet.columns()
    inlet_c, humidity_pct = sheet.read(columns.inlets, _INLET), sheet.read(columns.inlets, _HUMIDITY)
    if inlet_c is None:
        raise CoolwardError(f"{sheet.table.path} has no inlet readings to fit a model to. Fill in its inlet columns.")
    return Samples(columns, sheet.conditions(columns), inlet_c, humidity_pct)


def read_conditions(path: Path, columns: Columns) -> Conditions:
    """The inputs of a model with these columns, wherever in the file they stand."""
    sheet = _Sheet(path)
    conditions = sheet.conditions(columns)
    if len(gaps := np.argwhere(np.isnan(conditions.supply_c))):
        row, unit = gaps[0]
        place = f"{path}, line {sheet.table.lines[row]}"
        raise CoolwardError(f"{place} has no {_SUPPLY.name(columns.cracs[unit])}. Fill it in, or delete the row.")
    return conditions


def is_data_set(table: Table) -> bool:
    return any(_stem(name).endswith(_SUPPLY.word) for name in table.names)


def inlet_table(columns: Columns, inlet_c: Array, humidity_pct: Array | None) -> dict[str, Array]:
    return _named(columns.inlets, _INLET, inlet_c) | _named(columns.inlets, _HUMIDITY, humidity_pct)


def write_samples(samples: Samples, file: TextIO, extra: Mapping[str, Any] | None = None, header: bool = True) -> None:
    """`extra` holds further columns, by name, which fitting ignores."""
    columns, given = samples.columns, samples.conditions
    inputs = _named(columns.cracs, _SUPPLY, given.supply_c) | _named(columns.cracs, _FAN, given.fan_pct)
    inputs |= _named(columns.cracs, _HUMIDITY, given.humidity_pct) | _named(columns.racks, _POWER, given.rack_kw)
    inlets = inlet_table(columns, samples.inlet_c, samples.inlet_humidity_pct)
    write_table({name: values.round(3) for name, values in (inputs | inlets).items()} | dict(extra or {}), file, header)


def write_table(table: Mapping[str, Any], file: TextIO, header: bool = True) -> None:
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(map(safe_text, table))
    writer.writerows(zip(*(np.asarray(values).tolist() for values in table.values()), strict=True))


def _named(owners: Sequence[str], quantity: _Quantity, values: Array | None) -> dict[str, Array]:
    if values is None:
        return {}
    return {quantity.name(owner): column for owner, column in zip(owners, values.T, strict=True)}


def _stem(name: str) -> str:
    """Without its unit, and in one spelling: "CRAC 1 Supply (°C)" is crac_1_supply."""
    words = "_".join(re.findall(r"[^\W_]+(?:[-./][^\W_]+)*", name.lower().replace("%", " pct")))
    words = re.sub(r"[-.](?=(supply|fan|humidity|inlet|low|mid|high|c|pct|kw)(?![^\W_]))", "_", words)
    return _UNIT_ENDING.sub("", words)


class _Sheet:
    def __init__(self, source: Path | Table) -> None:
        self.table = source if isinstance(source, Table) else read_table(source, readings=True)
        self._stems = [_stem(name) for name in self.table.names]
        self._places: dict[str, list[int]] = {}
        for place, stem in enumerate(self._stems):
            self._places.setdefault(name_key(stem), []).append(place)

    def columns(self) -> Columns:
        cracs = [stem.removesuffix(_SUPPLY.word) for stem in self._stems if stem.endswith(_SUPPLY.word)]
        racks: dict[str, list[str]] = {}
        for stem in self._stems:
            if (inlet := re.fullmatch(r"(.+)_inlet(?:[_\d].*)?", stem)) and not stem.endswith(_HUMIDITY.word):
                racks.setdefault(inlet[1], []).append(stem)
        for found, example in (cracs, "crac1_supply_c"), (racks, "rack01_inlet_low_c"):
            if not found:
                raise CoolwardError(f"{self.table.path} has no column named like {example}. Rename its columns.")
        self._check_fans(cracs)
        inlets = tuple(inlet for own in racks.values() for inlet in own)
        return Columns(cracs=tuple(cracs), racks=tuple(racks), inlets=inlets)

    def conditions(self, columns: Columns) -> Conditions:
        supply_c = self.read(columns.cracs, _SUPPLY)
        unread = np.ones(len(columns.cracs), bool) if supply_c is None else np.isnan(supply_c).all(axis=0)
        if supply_c is None or unread.any():
            name = _SUPPLY.name(columns.cracs[unread.argmax()])
            raise CoolwardError(f"{self.table.path} has no values under {name}. Every unit needs its supply column.")
        fan_pct = self.read(columns.cracs, _FAN)
        if fan_pct is not None and 0 < np.nanmax(fan_pct) <= 1:
            raise CoolwardError(f"{self.table.path} has no fan speed over 1. Write 60 % as 60, not as 0.6.")
        return Conditions(supply_c, fan_pct, self.read(columns.racks, _POWER), self.read(columns.cracs, _HUMIDITY))

    def read(self, owners: Sequence[str], quantity: _Quantity) -> Array | None:
        values = np.full((len(self.table), len(owners)), np.nan)
        for place, owner in enumerate(owners):
            found = self._places.get(name_key(owner + quantity.word), [])
            if len(found) > 1:
                raise CoolwardError(f"{self.table.path} has {quantity.name(owner)} twice. Rename or delete one.")
            if found:
                values[:, place] = self._column(found[0], quantity)
        return None if np.isnan(values).all() else values

    def _column(self, place: int, quantity: _Quantity) -> Array:
        table, ours = self.table, quantity.units[0]
        unit = table.unit(place) or ours
        if unit not in quantity.units:
            raise table.error(0, place, f"is in {unit}. Give it in {' or '.join(quantity.units)}")
        point = PointConfig.model_validate({"unit": unit})
        values = table.column(place, missing=True) * point.gain + point.zero
        if len(odd := np.flatnonzero((values < quantity.low) | (values > quantity.high))):
            complaint = f"is outside {quantity.low} to {quantity.high} {ours}. Correct it, or the unit in its name"
            raise table.error(odd[0], place, complaint)
        return values

    def _check_fans(self, cracs: Sequence[str]) -> None:
        known = {name_key(crac + _FAN.word) for crac in cracs}
        for stem in self._stems:
            if stem.endswith(_FAN.word) and name_key(stem) not in known:
                supply = _SUPPLY.name(stem.removesuffix(_FAN.word))
                raise CoolwardError(f"{self.table.path} has {stem} but no {supply}. Add that, or delete the column.")

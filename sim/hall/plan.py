"""Lays out a hall from a seed, as in `hall:40x4+mixed`."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coolward.plugins import Array, CoolwardError, PlantLayout
from coolward.plugins.loader import choices
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.plugins.site import CoolingKind
from coolward.sim.hall.floor import FAN_KW_PER_M3S, RACK_RISE_K, Floor, Indices, places
from coolward.sim.hall.levers import COLOCATION, LEVERS, with_levers

MOST_RACKS, MOST_ROWS, MOST_UNITS = 10_000, 1000, 500
FIELD = ("chilled-water", "server-fans", "slow-sensors", "whole-degrees", "hunting", "sparse", "jumps")
TRAITS = ("mixed", "return", "fixed", "tight", "half-water", "slab", *FIELD, "field")
SLOW_SENSORS_S = 300
RACKS_PER_SENSED, RACKS_PER_JUMPING = 3, 10

RACK_M, ROW_M, CROSS_AISLE_M = 0.6, 2.3, 4.0
NEEDED_AIR = 1.9  # times the racks' peak draw: what the paper's room has with one unit out
UNITS_PER_SPARE = 6
START_C = 18.0
TIGHT_RISE_K = 8.0  # of the hottest inlet over `START_C`, at full fan and peak load: 1 K under the redline


def plan(name: str, rng: np.random.Generator, hottest_c: Callable[[Floor], float]) -> Floor:
    """`hottest_c` tries a floor at `START_C` and peak load, with its fans and units on their fallbacks."""
    racks, units, traits = _parse(name)
    rows = uneven_rows(racks, rng)
    peak_kw, idle_share = rack_loads(rows, rng)
    tile_xy_m, unit_xy_m = arrange(rows, units, rng)
    airflow_m3s = needed_m3s(peak_kw) / units * spare_factor(units)

    shuffled = rng.permutation(units).tolist()
    some = max(units // 4, 1) if "mixed" in traits else 0
    layout = PlantLayout(
        cracs=units,
        inlets_per_rack=3,
        idle_kw=(idle_share * peak_kw).round(2).tolist(),
        peak_kw=peak_kw.round(2).tolist(),
        redline_c=27,
        supply_range_c=(16, 27),
        fan_range_pct=(30, 100),
        fan_kw=airflow_m3s * FAN_KW_PER_M3S,
        airflow_m3s=airflow_m3s,
        rows=rows.tolist(),
        on_return=sorted(shuffled if "return" in traits else shuffled[:some]),
        fixed_fans=sorted(shuffled if "fixed" in traits else shuffled[units - some :]),
        humidity_range_pct=(30, 60),
    )
    layout = with_levers(_with_field_traits(layout, traits, rng), traits, max(1, units // UNITS_PER_SPARE))
    floor = Floor(layout, tile_xy_m, unit_xy_m)
    floor = replace(floor, server_fans="server-fans" in traits, hunting="hunting" in traits, slab="slab" in traits)
    for _ in range(8 if "tight" in traits else 0):
        airflow_m3s *= math.sqrt((hottest_c(floor) - START_C) / TIGHT_RISE_K)
        floor = replace(floor, layout=replace(layout, airflow_m3s=airflow_m3s, fan_kw=airflow_m3s * FAN_KW_PER_M3S))
    return floor


def _with_field_traits(layout: PlantLayout, traits: set[str], rng: np.random.Generator) -> PlantLayout:
    """Every draw is made whatever the traits, so that one suffix never changes what another does."""
    racks = np.arange(len(layout.peak_kw))
    unsensed = racks % RACKS_PER_SENSED != rng.integers(min(RACKS_PER_SENSED, len(racks)))
    jumping = rng.permutation(racks)[: math.ceil(len(racks) / RACKS_PER_JUMPING)]
    halves: list[CoolingKind] = ["dx" if turn % 2 else "chilled-water" for turn in rng.permutation(layout.cracs)]
    return replace(
        layout,
        cooling=halves if "half-water" in traits else "chilled-water" if "chilled-water" in traits else "dx",
        report_every_s=SLOW_SENSORS_S if "slow-sensors" in traits else None,
        inlet_resolution_k=1 if "whole-degrees" in traits else layout.inlet_resolution_k,
        unsensed_racks=racks[unsensed].tolist() if "sparse" in traits else (),
        jumping_racks=sorted(jumping.tolist()) if "jumps" in traits else (),
    )


def needed_m3s(peak_kw: Array) -> float:
    return NEEDED_AIR * float(peak_kw.sum()) / (AIR_KJ_PER_M3K * RACK_RISE_K)


def spare_factor(units: int) -> float:
    """One unit in six is spare, and at least one. A unit on its own is oversized instead."""
    return units / (units - max(1, units / UNITS_PER_SPARE)) if units > 1 else 1.33


def uneven_rows(racks: int, rng: np.random.Generator) -> Indices:
    count = math.ceil(racks / min(max(round(1.1 * math.sqrt(racks)), 4), 20))
    ends = rng.uniform(0.75, 1.25, count).cumsum()
    return np.searchsorted(ends / ends[-1] * racks, np.arange(racks) + 0.5)


def rack_loads(rows: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each rack's peak power, and the share of it that it draws when idle."""
    row_kw = rng.uniform(7, 10.5, rows.max() + 1)
    return row_kw[rows] * rng.uniform(0.8, 1.2, len(rows)), rng.uniform(0.5, 0.65, len(rows))


def arrange(rows: Indices, units: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Where the tiles and the units stand: banks of rows make a squarish hall, with units along the cross aisles."""
    place, length = places(rows)
    count = int(rows.max()) + 1
    bank_m = length.max() * RACK_M + CROSS_AISLE_M
    abreast = math.ceil(count / max(1, round(math.sqrt(count * ROW_M / bank_m))))
    tile_x_m = (rows % abreast + 0.5) * ROW_M
    tile_y_m = (rows // abreast + 0.5) * bank_m + (place - (length - 1) / 2) * RACK_M

    aisles = math.ceil(count / abreast) + 1
    aisle = np.arange(units) % aisles
    turn, neighbours = places(aisle)
    unit_x_m = (turn + rng.uniform(0.3, 0.7, units)) / neighbours * abreast * ROW_M
    return np.column_stack([tile_x_m, tile_y_m]), np.column_stack([unit_x_m, aisle * bank_m])


def _parse(name: str) -> tuple[int, int, set[str]]:
    size, *traits = (part.strip() for part in name.lower().split("+"))
    if not (match := re.fullmatch(r"([0-9]{1,9}) *[x×] *([0-9]{1,9})", size)):
        raise CoolwardError(f"'hall:{name}' is not a hall. Write hall:RACKSxCRACS, as in hall:200x12.")
    racks, units = int(match[1]), int(match[2])
    if not (1 <= racks <= MOST_RACKS and 1 <= units <= MOST_UNITS):
        raise CoolwardError(f"hall:{name} is out of range. Give 1 to {MOST_RACKS} racks and 1 to {MOST_UNITS} units.")
    if units > racks:
        raise CoolwardError(f"hall:{name} has more units than racks. The racks come first: hall:{units}x{racks}.")
    for trait in traits:
        if trait not in TRAITS + LEVERS:
            raise CoolwardError(f"hall:{name} has an unknown suffix, '{trait}'. {choices(trait, TRAITS + LEVERS)}")
    return (
        racks,
        units,
        {*traits, *(FIELD if "field" in traits else ()), *(COLOCATION if "colocation" in traits else ())},
    )

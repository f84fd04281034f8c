"""The suffixes that give a hall shared setpoints, standby units, run commands and water that may move."""

from dataclasses import replace
from typing import Any

from coolward.plugins import CoolwardError, Knob, PlantLayout
from coolward.plugins.plant import PlantGroup

COLOCATION = ("water-reset", "staging", "floor-pressure", "rotation")
LEVERS = (*COLOCATION, "team", "colocation")

WATER_RANGE_C = (7, 15)
FLOOR_PRESSURE = Knob(low=10, high=30, fallback=20, resolution=0.25)
START_DELAY_S = 45
ROTATES_EVERY_S = 5 * 3600  # far more often than a real BMS, so that a day has several
UNITS_PER_STAGED = 3  # where the others follow a loop or take turns
LIQUID_PCT = 70


def with_levers(layout: PlantLayout, traits: set[str], spare: int) -> PlantLayout:
    """`spare` units stand by in a rotation."""
    units = list(range(layout.cracs))
    if "water-reset" in traits:
        cooling = "chilled-water" if layout.cooling == "dx" else layout.cooling
        layout = replace(layout, water_range_c=WATER_RANGE_C, cooling=cooling)
    staged: list[int] = []
    if "staging" in traits:
        few = not traits.isdisjoint(("floor-pressure", "rotation"))
        staged = units[UNITS_PER_STAGED - 1 :: UNITS_PER_STAGED] if few else units
        fixed = sorted({*layout.fixed_fans, *staged})
        layout = replace(layout, switchable=staged, fixed_fans=fixed, start_delay_s=START_DELAY_S)
    if "colocation" in traits:
        assert layout.rows is not None
        layout = replace(
            layout,
            cooling=["dx" if unit in staged else "chilled-water" for unit in units],
            liquid_pct=[LIQUID_PCT * (row == max(layout.rows)) for row in layout.rows],
        )

    groups: dict[tuple[int, ...], PlantGroup] = {}

    def join(trait: str, name: str, left_out: Any, least: int, need: str, **shared: Any) -> None:
        if trait not in traits:
            return
        members = tuple(unit for unit in units if unit not in left_out)
        if len(members) < least:
            raise CoolwardError(f"+{trait} needs {need}. Give the hall more units, or fewer suffixes.")
        if "rotates_every_s" in shared:
            shared["min_running"] = len(members) - spare
        groups[members] = replace(groups.get(members, PlantGroup(name, members)), **shared)

    join("floor-pressure", "floor", layout.fixed_fans, 1, "a fan that can vary", pressure=FLOOR_PRESSURE)
    join("team", "team", layout.on_return, 1, "a unit that controls on supply air", shares=("temperature",))
    join("rotation", "rota", staged, spare + 1, "two units that take turns", rotates_every_s=ROTATES_EVERY_S)
    return replace(layout, groups=tuple(groups.values()))

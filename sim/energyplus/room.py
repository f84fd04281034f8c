"""`--room energyplus`: our hall gives the temperatures, and EnergyPlus the power."""

import math
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from coolward.plugins import Array, CoolwardError, Mask, PlantState
from coolward.plugins.extras import require
from coolward.plugins.loader import choices
from coolward.sim.energyplus.economiser import Economiser
from coolward.sim.energyplus.model import STEP_S, WATER_C
from coolward.sim.energyplus.plant import WEEKS, CoolingPlant, Duty, Outcome, duty_of
from coolward.sim.energyplus.survey import Survey
from coolward.sim.hall.levers import LEVERS
from coolward.sim.hall.plan import TRAITS
from coolward.sim.hall.room import Hall

_USUAL_WEEK, _USUAL_SIZE = "mild", "40x4"
_ECONOMISER = "economiser"
_WITH_DX = ("half-water", "colocation")


class EnergyPlusRoom:
    """EnergyPlus takes each minute's mean duty, so the power is up to a minute old."""

    outcome: Outcome | None = None  # of its last minute

    def __init__(self, seed: int, argument: str = "") -> None:
        require("energyplus", "pyenergyplus", needed_by="The room energyplus")
        self._week, name, economiser = _parse(argument)
        self._economiser = Economiser() if economiser else None
        floor = Hall(seed, name).floor
        self.layout = replace(floor.layout, humidity_range_pct=None)
        self._hall = Hall(seed, replace(floor, layout=self.layout, water_c=WATER_C))
        self._owed_s, self._owed = 0.0, np.zeros((len(Duty._fields), self.layout.cracs))

    @cached_property
    def _plant(self) -> CoolingPlant:
        return CoolingPlant(self._hall.floor, self._week, bool(self._economiser))

    @cached_property
    def _survey(self) -> Survey:
        return Survey(Hall(0, self._hall.floor), bool(self._economiser))

    def break_units(self, stopped: Mask, uncooled: Mask) -> None:
        self._hall.break_units(stopped, uncooled)

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float, **levers: Any) -> PlantState:
        while True:
            part_s = min(seconds, STEP_S - self._owed_s)
            state = self._hall.step(supply_c, fan_pct, rack_kw, part_s, **levers)
            duty = duty_of(self._hall.floor, state)
            self._owed += np.multiply(part_s, duty)
            self._owed_s += part_s
            if self._owed_s > STEP_S - 1e-6:
                self.outcome = self._minute(Duty(*self._owed / self._owed_s), state.water_c or WATER_C)
                self._owed_s, self._owed = 0, 0 * self._owed
            if (seconds := seconds - part_s) < 1e-6:
                break
        outcome = self._latest(duty)
        return replace(
            state,
            cooling_kw=outcome.cooling_kw,
            water_c=outcome.water_c,
            valve_pct=outcome.valve_pct,
            outdoor_c=outcome.dry_bulb_c,
        )

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array, **levers: Any) -> PlantState:
        """In the weather of the moment."""
        state = self._hall.steady(supply_c, fan_pct, rack_kw, **levers)
        now = self._latest(duty_of(self._hall.floor, state))
        free = self._economiser is not None and self._economiser.would_run(state.water_c or WATER_C, now.wet_bulb_c)
        return replace(state, cooling_kw=self._survey.cooling_kw(state, now.wet_bulb_c, free), outdoor_c=now.dry_bulb_c)

    def _minute(self, duty: Duty, water_c: float) -> Outcome:
        """The water follows that of our hall's loop, so that the two sets of coils agree."""
        wet_bulb_c = self._latest(duty).wet_bulb_c if self._economiser else math.nan
        return self._plant.step(
            duty, water_c, bool(self._economiser and self._economiser.follow(water_c, wet_bulb_c, STEP_S))
        )

    def _latest(self, duty: Duty) -> Outcome:
        self.outcome = self.outcome or self._plant.step(duty)
        return self.outcome


def _parse(argument: str) -> tuple[str, str, bool]:
    """The week, the hall's name, and whether there is an economiser."""
    parts = [
        part
        for typed in re.split("[+:]", argument.lower().replace("economizer", _ECONOMISER))
        if (part := typed.strip())
    ]
    weeks, sizes = [part for part in parts if part in WEEKS], [part for part in parts if part[0].isdigit()]
    traits = [part for part in parts if part not in [*weeks, *sizes, _ECONOMISER]]
    known = [trait for trait in TRAITS + LEVERS if trait not in _WITH_DX]
    for trait in traits:
        if trait not in known:
            raise CoolwardError(
                f"energyplus:{argument} cannot have '{trait}'. {choices(trait, [*WEEKS, _ECONOMISER, *known])}"
            )
    if len(weeks) > 1 or len(sizes) > 1:
        raise CoolwardError(f"energyplus:{argument} may name one week and one size, as in energyplus:hot+200x12.")
    name = "+".join([(*sizes, _USUAL_SIZE)[0], "chilled-water", "server-fans", *traits])
    return (*weeks, _USUAL_WEEK)[0], name, _ECONOMISER in parts

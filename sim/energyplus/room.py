"""`--room energyplus`: our hall gives the temperatures, and EnergyPlus the power."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from coolward.plugins import Array, CoolwardError, Mask, PlantState
from coolward.plugins.extras import require
from coolward.plugins.loader import choices
from coolward.sim.energyplus.model import STEP_S, WATER_C
from coolward.sim.energyplus.plant import WEEKS, CoolingPlant, Duty, Outcome, duty_of
from coolward.sim.energyplus.survey import Survey
from coolward.sim.hall.plan import TRAITS
from coolward.sim.hall.room import Hall

_USUAL_WEEK, _USUAL_SIZE = "mild", "40x4"


class EnergyPlusRoom:
    """EnergyPlus takes each minute's mean duty, so the power is up to a minute old."""

    outcome: Outcome | None = None  # of its last minute

    def __init__(self, seed: int, argument: str = "") -> None:
        require("energyplus", "pyenergyplus", needed_by="The room energyplus")
        self._week, name = _parse(argument)
        floor = Hall(seed, name).floor
        self.layout = replace(floor.layout, humidity_range_pct=None)
        self._hall = Hall(seed, replace(floor, layout=self.layout, water_c=WATER_C))
        self._owed_s, self._owed = 0.0, np.zeros((len(Duty._fields), self.layout.cracs))

    @cached_property
    def _plant(self) -> CoolingPlant:
        return CoolingPlant(self._hall.floor, self._week)

    @cached_property
    def _survey(self) -> Survey:
        return Survey(Hall(0, self._hall.floor))

    def break_units(self, stopped: Mask, uncooled: Mask) -> None:
        self._hall.break_units(stopped, uncooled)

    def step(self, supply_c: Array, fan_pct: Array, rack_kw: Array, seconds: float) -> PlantState:
        while True:
            part_s = min(seconds, STEP_S - self._owed_s)
            state = self._hall.step(supply_c, fan_pct, rack_kw, part_s)
            duty = duty_of(state, self._hall.air_m3s(fan_pct))
            self._owed += np.multiply(part_s, duty)
            self._owed_s += part_s
            if self._owed_s > STEP_S - 1e-6:
                self.outcome = self._plant.step(Duty(*self._owed / self._owed_s))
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

    def steady(self, supply_c: Array, fan_pct: Array, rack_kw: Array) -> PlantState:
        """In the weather of the moment."""
        state = self._hall.steady(supply_c, fan_pct, rack_kw)
        duty = duty_of(state, self._hall.air_m3s(fan_pct))
        now = self._latest(duty)
        return replace(state, cooling_kw=self._survey.cooling_kw(duty, state, now.wet_bulb_c), outdoor_c=now.dry_bulb_c)

    def _latest(self, duty: Duty) -> Outcome:
        self.outcome = self.outcome or self._plant.step(duty)
        return self.outcome


def _parse(argument: str) -> tuple[str, str]:
    """The week, and the hall's name."""
    parts = [part for typed in re.split("[+:]", argument.lower()) if (part := typed.strip())]
    weeks, sizes = [part for part in parts if part in WEEKS], [part for part in parts if part[0].isdigit()]
    traits = [part for part in parts if part not in weeks + sizes]
    known = [trait for trait in TRAITS if trait != "half-water"]
    for trait in traits:
        if trait not in known:
            raise CoolwardError(f"energyplus:{argument} cannot have '{trait}'. {choices(trait, [*WEEKS, *known])}")
    if len(weeks) > 1 or len(sizes) > 1:
        raise CoolwardError(f"energyplus:{argument} may name one week and one size, as in energyplus:hot+200x12.")
    return (*weeks, _USUAL_WEEK)[0], "+".join([(*sizes, _USUAL_SIZE)[0], "chilled-water", "server-fans", *traits])

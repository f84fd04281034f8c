"""The EnergyPlus model, stepped a minute at a time."""

from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coolward.plugins import Array, PlantState
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.energyplus.economiser import coldest_useful_c
from coolward.sim.energyplus.engine import Engine
from coolward.sim.energyplus.model import (
    AIR_KG_M3,
    CONDENSER_RANGE_C,
    ECONOMISER_SCHEDULE,
    FAN_CURVE,
    TOWER_APPROACH_K,
    TOWER_SCHEDULE,
    WATER_C,
    WATER_SCHEDULE,
    build,
    full_water_m3s,
    unit_name,
)
from coolward.sim.hall.floor import Floor

WEATHER = "USA_IL_Chicago-OHare.Intl.AP.725300_TMY3.epw"
WEEKS = {"hot": date(2025, 7, 13), "mild": date(2025, 4, 20), "cold": date(2025, 1, 6)}  # their first days

_LEAST_AIR = 0.01  # of a unit's full flow, so that a stopped one's zone does not pile up heat
_HOTTEST_C = 70.0  # a zone gets no heat past this, since EnergyPlus stops if an overloaded plant runs away
_WEATHER = ("Dry Bulb", "Dew Point", "Relative Humidity")
_OF_PLANT = (
    ("Chiller Electricity Rate", "chiller"),
    ("Cooling Tower Fan Electricity Rate", "tower"),
    ("Pump Electricity Rate", "chilled"),
    ("Pump Electricity Rate", "condenser"),
    ("Cooling Tower Heat Transfer Rate", "tower"),
    ("System Node Temperature", "chilled plant outlet out"),
    ("Site Outdoor Air Drybulb Temperature", "Environment"),
    ("Site Outdoor Air Wetbulb Temperature", "Environment"),
)
_OF_UNIT = (
    ("Fan Electricity Rate", "{}"),
    ("System Node Mass Flow Rate", "{} in"),
    ("System Node Temperature", "{} cooled"),
    ("System Node Temperature", "{} return"),
)


class Duty(NamedTuple):
    """What our hall asks of each unit."""

    air_m3s: Array
    supply_c: Array
    heat_kw: Array


def duty_of(floor: Floor, state: PlantState) -> Duty:
    assert state.fan_pct is not None
    air_m3s = floor.airflow_m3s * state.fan_pct / 100
    return Duty(air_m3s, state.supply_c, AIR_KJ_PER_M3K * air_m3s * np.maximum(state.return_c - state.supply_c, 0))


def fan_kw(floor: Floor, air_m3s: Array) -> Array:
    """As EnergyPlus works it out."""
    return floor.fan_kw * np.polyval(FAN_CURVE[::-1], air_m3s / floor.airflow_m3s)


class Outcome(NamedTuple):
    chiller_kw: float
    tower_kw: float
    chilled_pump_kw: float
    condenser_pump_kw: float
    rejected_kw: float  # the heat that the tower gives off
    water_c: float
    dry_bulb_c: float
    wet_bulb_c: float
    fan_kw: Array
    valve_pct: Array
    supply_c: Array
    return_c: Array

    @property
    def cooling_kw(self) -> float:
        pumps_kw = self.chilled_pump_kw + self.condenser_pump_kw
        return self.chiller_kw + self.tower_kw + pumps_kw + float(self.fan_kw.sum())


class CoolingPlant:
    def __init__(self, floor: Floor, week: str, economiser: bool = False, fixed_weather: bool = False) -> None:
        """With `fixed_weather`, the outdoor air is saturated at `wet_bulb_c`."""
        self.wet_bulb_c, self._fixed_weather = 10.0, fixed_weather
        self._economiser = economiser
        names = [unit_name(unit) for unit in range(floor.layout.cracs)]
        self._supply_c: Array = np.full(len(names), WATER_C)
        self._least_m3s = _LEAST_AIR * floor.airflow_m3s
        self._full_water_kg_s = 1000 * np.array(full_water_m3s(floor))
        schedules = [WATER_SCHEDULE, *(f"{name} {what}" for what in ("supply_c", "heat_kw") for name in names)]
        schedules = [TOWER_SCHEDULE, ECONOMISER_SCHEDULE] * economiser + schedules
        actuators = [
            *(("Schedule:Constant", "Schedule Value", schedule) for schedule in schedules),
            *(("AirTerminal:SingleDuct:ConstantVolume:NoReheat", "Mass Flow Rate", name) for name in names),
            # With the terminal alone, the chiller sees up to half as much heat again as the coils take.
            *(("Fan", "Fan Air Mass Flow Rate", name) for name in names),
            *(("Weather Data", f"Outdoor {what}", "Environment") for what in _WEATHER if fixed_weather),
        ]
        variables = [*_OF_PLANT, *((variable, key.format(name)) for variable, key in _OF_UNIT for name in names)]
        weather = Path(str(files("pyenergyplus")), "data", "weather", WEATHER)
        self._engine = Engine(build(floor, WEEKS[week], economiser), weather, actuators, variables)

    def step(self, duty: Duty, water_c: float = WATER_C, economising: bool = False) -> Outcome:
        air_m3s = np.maximum(duty.air_m3s, self._least_m3s)
        air_kg_s = AIR_KG_M3 * air_m3s
        heat_kw = np.minimum(duty.heat_kw, AIR_KJ_PER_M3K * air_m3s * np.maximum(_HOTTEST_C - self._supply_c, 0))
        weather = [self.wet_bulb_c, self.wet_bulb_c, 100] if self._fixed_weather else []
        least_c = coldest_useful_c(water_c) if economising else CONDENSER_RANGE_C[0]
        tower_c = min(max(self.wet_bulb_c + TOWER_APPROACH_K, least_c), CONDENSER_RANGE_C[1])
        setpoints = [tower_c, economising] * self._economiser + [water_c]
        values = self._engine.step(np.concatenate([setpoints, duty.supply_c, heat_kw, air_kg_s, air_kg_s, weather]))
        plant, units = np.split(values, [len(_OF_PLANT)])
        fan_w, water_kg_s, supply_c, return_c = units.reshape(len(_OF_UNIT), -1)
        self._supply_c = supply_c
        plant[:5] /= 1000
        outcome = Outcome._make(
            [*plant.tolist(), fan_w / 1000, 100 * water_kg_s / self._full_water_kg_s, supply_c, return_c]
        )
        if not self._fixed_weather:
            self.wet_bulb_c = outcome.wet_bulb_c
        return outcome

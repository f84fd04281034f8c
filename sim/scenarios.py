"""Faults that any room can play."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from coolward.daemon.config.choice import parse_choice
from coolward.plugins import Array, CoolwardError, Mask, Options, PlantLayout
from coolward.plugins.loader import choices

RANDOM = "random"  # the bad nights of `sim/nights`, which need a twin and a daemon to kill

_DRIFT_K_PER_H = 0.5
_ENDLESS_START_S = 900  # when a fault begins in a run with no end
_FAULTY_SENSORS = 0.1  # of all inlet sensors


class ScenarioOptions(Options):
    at_h: float | None = Field(None, ge=0, description="when it begins; a third of the way through unless given")
    for_h: float | None = Field(None, gt=0, description="how long it lasts; a third of the run unless given")
    unit: int | None = Field(None, ge=1, description="which unit, from 1; the seed picks unless given")
    row: int | None = Field(None, ge=1, description="which row, from 1; the seed picks unless given")


class Fault:
    """Built at the moment that it begins, from the inlets as they then read. This one changes nothing."""

    usual_s: ClassVar[float] = np.inf  # how long it lasts, if the run leaves room
    stopped: Mask  # units that move no air
    uncooled: Mask  # units that move air and take no heat
    deaf: Mask  # units that show each new setpoint and keep to the old one
    seized: Mask  # units that do not start once they have stopped

    def __init__(self, layout: PlantLayout, options: ScenarioOptions, inlet_c: Array, seed: int) -> None:
        self.stopped, self.uncooled, self.deaf, self.seized = np.zeros((4, layout.cracs), bool)
        self._layout, self._options, self._first_c = layout, options, inlet_c
        self._random = np.random.default_rng([seed, 2])
        self._begin()

    def _begin(self) -> None:
        pass

    def rack_kw(self, kw: Array) -> Array:
        return kw

    def spoil(self, inlet_c: Array, since_s: float) -> None:
        """Changes the inlets' readings, in place."""

    def _unit(self) -> int:
        return self._options.unit - 1 if self._options.unit else int(self._random.integers(self._layout.cracs))


class UnitFails(Fault):
    def _begin(self) -> None:
        self.stopped[self._unit()] = True


class ChilledWaterLoss(Fault):
    usual_s = 600  # about the time that a chiller takes to restart

    def _begin(self) -> None:
        self.uncooled[self._unit() if self._options.unit else slice(None)] = True


class SetpointIgnored(Fault):
    def _begin(self) -> None:
        self.deaf[self._unit()] = True


class LoadStep(Fault):
    def _begin(self) -> None:
        rows = rows_of(self._layout)
        row = self._options.row - 1 if self._options.row else self._random.choice(np.unique(rows))
        self._floor_kw = np.where(rows == row, self._layout.peak_kw, 0)

    def rack_kw(self, kw: Array) -> Array:
        return np.maximum(kw, self._floor_kw)


class _SensorFault(Fault):
    def _begin(self) -> None:
        """The hottest sensor is always among them: it is the one that control rests on."""
        size = self._first_c.size
        others = self._random.choice(size, int(size * _FAULTY_SENSORS), replace=False)
        self._sensors = np.array(list(dict.fromkeys([self._first_c.argmax(), *others])))


class SensorDropout(_SensorFault):
    def spoil(self, inlet_c: Array, since_s: float) -> None:
        inlet_c[self._sensors] = np.nan


class SensorStuck(_SensorFault):
    def spoil(self, inlet_c: Array, since_s: float) -> None:
        inlet_c[self._sensors] = self._first_c[self._sensors]


class SensorDrift(_SensorFault):
    def spoil(self, inlet_c: Array, since_s: float) -> None:
        drift_k = round(_DRIFT_K_PER_H * since_s / 3600, 1)
        inlet_c[self._sensors[0::2]] -= drift_k
        inlet_c[self._sensors[1::2]] += drift_k


FAULTS: dict[str, type[Fault]] = {
    "none": Fault,
    "unit-fails": UnitFails,
    "chilled-water-loss": ChilledWaterLoss,
    "load-step": LoadStep,
    "sensor-dropout": SensorDropout,
    "sensor-stuck": SensorStuck,
    "sensor-drift": SensorDrift,
    "setpoint-ignored": SetpointIgnored,
}


@dataclass(frozen=True)
class Scenario:
    fault: type[Fault] = Fault
    options: ScenarioOptions = ScenarioOptions()  # noqa: RUF009 (it is frozen)
    start_s: float = np.inf
    end_s: float = np.inf


def open_scenario(text: str | None, layout: PlantLayout, run_s: float) -> Scenario:
    """From a name with options, such as `unit-fails:at_h=2:unit=3`, for a run of `run_s` seconds."""
    name, typed = parse_choice(text or "none")
    if name == RANDOM:
        raise CoolwardError(
            f"The scenario {RANDOM} is only for the benchmark, and has no options. "
            f"Run `coolward bench --scenario {RANDOM}`, or choose from {', '.join(FAULTS)}."
        )
    if name not in FAULTS:
        raise CoolwardError(f"'{name}' is not a scenario. {choices(name, FAULTS)}")
    try:
        options = ScenarioOptions(**typed)
    except ValidationError as error:
        first, known = error.errors()[0], ", ".join(ScenarioOptions.model_fields)
        raise CoolwardError(f"Scenario {name}, {first['loc'][0]}: {first['msg']}. Its options are {known}.") from None
    for what, chosen, count in (("unit", options.unit, layout.cracs), ("row", options.row, rows_of(layout).max() + 1)):
        if chosen and chosen > count:
            raise CoolwardError(f"Scenario {name}: the room has no {what} {chosen}. Choose from 1 to {count}.")
    fault = FAULTS[name]
    usual_start_s = run_s / 3 if run_s < np.inf else _ENDLESS_START_S
    start_s = usual_start_s if options.at_h is None else options.at_h * 3600
    if start_s >= run_s:
        raise CoolwardError(f"Scenario {name} would begin after the run ends. Give at_h under {run_s / 3600:g}.")
    lasts_s = min(fault.usual_s, run_s / 3) if options.for_h is None else options.for_h * 3600
    return Scenario(fault, options, start_s, start_s + lasts_s)


def rows_of(layout: PlantLayout) -> NDArray[np.intp]:
    """A plant that names no rows has four."""
    racks = len(layout.idle_kw)
    return np.arange(racks) * 4 // racks if layout.rows is None else np.array(layout.rows)

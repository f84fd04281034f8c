"""A plant under a workload and a scenario, kept up with a clock."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from coolward.daemon.clock import Clock
from coolward.plugins import Array, Kind, Mask, Plant, PlantState, Signal, Site
from coolward.plugins.catalogue import Equipment, Point
from coolward.plugins.plant import Breakable, Steady
from coolward.plugins.site import ServerFans
from coolward.sim.scenarios import Fault, Scenario
from coolward.sim.simulation import liquid
from coolward.sim.simulation.duty import Duty
from coolward.sim.simulation.sensors import Sensors
from coolward.sim.simulation.twin import Twin
from coolward.sim.workload import Workload
from coolward.sim.workload.jumps import WithJumps

_LONGEST_STEP_S = 60
_SETTLING_STEPS, _SETTLING_STEP_S = 180, 10  # short steps, which any plant's integrator can take
_UNCOOLED_C = 100.0  # stands for a hall with no unit running, which a plant may have no answer for
_OTHERS = (Kind.RUN, Kind.PRESSURE, Kind.WATER)


class Simulation:
    """It begins settled at the fallback setpoints. Time 0 of the load and the scenario comes `warm_up_s` later."""

    state: PlantState  # the true values
    rack_kw: Array  # of every rack, sensed or not, without what warm air adds or liquid takes
    failure: Exception | None = None  # what the plant raised; the daemon sees only a device that is down

    def __init__(
        self,
        plant: Plant,
        site: Site,
        workload: Workload,
        clock: Clock,
        seed: int,
        scenario: Scenario | None = None,
        warm_up_s: float = 0,
    ) -> None:
        self.plant, self.site, layout = plant, site, plant.layout
        self.workload = WithJumps(workload, layout, seed) if len(layout.jumping_racks) else workload
        self.sensed = np.array(layout.sensed_racks)  # the plant's number for each of `site.racks`
        self.time_s = -warm_up_s
        self._clock, self._zero_s = clock, clock.now() + warm_up_s
        self._seed, self._scenario = seed, scenario or Scenario()
        self._breakable = plant if isinstance(plant, Breakable) else None
        self.fault = self._no_fault = Fault(plant.layout, self._scenario.options, np.empty(0), seed)

        units = len(site.cracs)
        humidity_pct = np.mean(plant.layout.humidity_range_pct or 0)
        self.setpoints: dict[Kind, Array] = {  # as the units show them
            Kind.TEMPERATURE: np.zeros(units),
            Kind.FAN: np.full(units, 100.0),
            Kind.HUMIDITY: np.full(units, humidity_pct),
        }
        for owner, kind, knob in site.knobs:
            values = self.setpoints.setdefault(kind, np.ones(len(site.owners_of(kind))))
            values[site.places(kind, owner)] = knob.fallback
        self._other_fallbacks = {kind: self.setpoints[kind].copy() for kind in _OTHERS if kind in self.setpoints}
        self._levers, self._duty = layout.levers, Duty(layout)
        self._air_share = liquid.air_share(np.array(0 if layout.liquid_pct is None else layout.liquid_pct))
        self.fallbacks = self.setpoints[Kind.TEMPERATURE].copy(), self.setpoints[Kind.FAN].copy()
        self._obeyed = self.setpoints  # as they were when a unit went deaf
        for _ in range(_SETTLING_STEPS):
            self._step(_SETTLING_STEP_S)
        if self.state.server_fan_kw is None:
            self.site = site.model_copy(update={"server_fans": ServerFans(pct_per_k=0)})
        self.sensors = Sensors(self._truth(), layout, seed)
        self._report()
        # Of every rack, sensed or not. A rack with fewer inlets than the others has none in the places left over.
        self.redline_c: Array = np.full(self.state.inlet_c.shape, float(site.limits.redline_c))
        exists = np.arange(layout.inlets_per_rack) < np.array([[rack.inlets] for rack in site.racks])
        self.redline_c[self.sensed] = np.where(exists, site.redline_c[:, None], np.inf)
        self.allowable_c: Array = np.full(self.redline_c.shape, float(site.allowable_c.min()))
        self.allowable_c[self.sensed] = np.where(exists, site.allowable_c[:, None], np.inf)

    @property
    def running(self) -> Mask:
        return self._duty.on & ~self.fault.stopped

    @property
    def most_starts_a_day(self) -> int:
        return self._duty.most_starts_a_day

    @property
    def liquid_kw(self) -> Array:
        return self.rack_kw / self._air_share - self.rack_kw

    @property
    def metered_kw(self) -> Array:
        """What every rack draws."""
        rack_kw = self.rack_kw / self._air_share
        return rack_kw if self.state.server_fan_kw is None else rack_kw + self.state.server_fan_kw

    def index(self, signal: Point, owner: int, inlet: int = 0) -> int:
        """Where a point lies in what `read` returns. Raises `LookupError` if the room has no such point."""
        of = signal.spec.of
        if of is Equipment.WATER:
            owner = 0
        elif of.is_named and of is not Equipment.RACK and signal in self.sensors.shapes:
            if self.site.equipment_of[owner] is not of and not isinstance(signal, Kind):
                raise LookupError(signal, owner)
            if (owner := self.site.places(signal, owner)[0]) < 0:
                raise LookupError(signal, owner)
        return self.sensors.index(signal, owner, inlet)

    def setpoint(self, owner: int, kind: Kind) -> float:
        return float(self.setpoints[kind][self._places(owner, kind)[0]])

    def _places(self, owner: int, kind: Kind) -> list[int]:
        return [0] if kind is Kind.WATER else self.site.places(kind, owner)

    def read(self) -> Array:
        """Every sensor, now, in the order of `index`. NaN is a sensor that has dropped out."""
        self.advance()
        values = self.sensors.measure(self._truth())
        self.fault.spoil(values[self.sensors.places[Signal.INLET]], self.time_s - self._scenario.start_s)
        return values

    def write(self, owner: int, kind: Kind, value: float) -> None:
        self.advance()
        self.setpoints[kind][self._places(owner, kind)] = value

    def advance(self) -> None:
        self._run_to(self._clock.now() - self._zero_s)

    @property
    def _longest_step_s(self) -> float:
        return _LONGEST_STEP_S

    def _run_to(self, now_s: float) -> None:
        steps = math.ceil((now_s - self.time_s) / self._longest_step_s)
        for left in range(steps, 0, -1):
            seconds = (now_s - self.time_s) / left
            self.time_s = now_s - seconds * (left - 1)
            self._play_scenario()
            try:
                self._step(seconds)
            except Exception as error:
                self.failure = error
                raise
            self._report()

    def _report(self) -> None:
        if self.plant.layout.report_every_s:
            self.sensors.report(self._truth(), self.time_s)

    def load_kw(self, time_s: float) -> Array:
        return self.fault.rack_kw(self.workload.rack_kw(time_s))

    def steady(
        self,
        temperature_c: Array,
        fan_pct: Array,
        rack_kw: Array,
        others: Mapping[Kind, Array] = {},
        lost: int | None = None,
    ) -> PlantState:
        """Where these setpoints would lead under the fault of the moment. The room does not move.

        What `others` leaves out is at its fallback. The unit `lost` stops, and none takes its place.
        """
        others = {**self._other_fallbacks, **others}
        on = self.would_run(others) & (np.arange(len(temperature_c)) != lost)
        return self._settler.steady(*self._given(temperature_c, fan_pct), rack_kw, **self._given_levers(others, on))

    def would_run(self, setpoints: Mapping[Kind, Array]) -> Mask:
        return self._duty.lasting(setpoints.get(Kind.RUN), self.fault.stopped, self.time_s)

    def after_any_loss_c(
        self, temperature_c: Array, fan_pct: Array, rack_kw: Array, others: Mapping[Kind, Array]
    ) -> Array:
        """Each inlet's hottest, over the loss of each running unit, if nothing were done about it. For staging."""
        running = np.flatnonzero(self.would_run(others))
        if len(running) < 2:
            return np.full(self.state.inlet_c.shape, _UNCOOLED_C)
        states = (self.steady(temperature_c, fan_pct, rack_kw, others, unit) for unit in running.tolist())
        return np.asarray(np.max([state.inlet_c for state in states], axis=0))

    @cached_property
    def _settler(self) -> Steady:
        if isinstance(self.plant, Steady):
            return self.plant
        levers = self._given_levers(self.setpoints, self._duty.on)
        return Twin(self.plant, self.setpoints[Kind.TEMPERATURE], self.setpoints[Kind.FAN], self.rack_kw, **levers)

    def _given_levers(self, setpoints: Mapping[Kind, Array], on: Mask) -> dict[str, Any]:
        """Those that the plant takes. One that the site does not steer stays at its fallback."""
        given: dict[str, Any] = {"on": on & ~self.fault.stopped}
        if Kind.WATER in setpoints:
            given["water_c"] = float(setpoints[Kind.WATER][0])
        if Kind.PRESSURE in setpoints:
            given["pressure_pa"] = setpoints[Kind.PRESSURE].copy()
        return {name: given.get(name, fallback) for name, fallback in self._levers.items()}

    def _given(self, temperature_c: Array, fan_pct: Array) -> tuple[Array, Array]:
        """What the plant is given for these setpoints, under the fault of the moment."""
        fault, layout = self.fault, self.plant.layout
        if fault is self._no_fault:
            return temperature_c.copy(), fan_pct.copy()
        temperature_c = np.where(fault.deaf, self._obeyed[Kind.TEMPERATURE], temperature_c)
        fan_pct = np.where(fault.deaf, self._obeyed[Kind.FAN], fan_pct)
        if self._breakable is None:
            # The nearest that setpoints come to a failure: the air goes back as warm as it came, if the range allows.
            warmest_c = np.clip(self.state.return_c, *layout.supply_range_c)
            warmest_c = np.where(self.site.on_return, layout.return_range_c[1], warmest_c)
            temperature_c = np.where(fault.stopped | fault.uncooled, warmest_c, temperature_c)
            fan_pct = np.where(fault.stopped, layout.fan_range_pct[0], fan_pct)
        return temperature_c, fan_pct

    def _play_scenario(self) -> None:
        scenario = self._scenario
        if (scenario.start_s < self.time_s <= scenario.end_s) == (self.fault is not self._no_fault):
            return
        if self.fault is self._no_fault:
            inlet_c = np.round(self.state.inlet_c[self.sensed], 1).ravel()
            self.fault = scenario.fault(self.plant.layout, scenario.options, inlet_c, self._seed)
            self._obeyed = {kind: values.copy() for kind, values in self.setpoints.items()}
        else:
            self.fault = self._no_fault
        self._break_units()

    def _break_units(self) -> None:
        if self._breakable:
            self._breakable.break_units(self.fault.stopped, self.fault.uncooled)
            vars(self).pop("_settler", None)  # a twin knows nothing of the change

    def _step(self, seconds: float) -> None:
        self.rack_kw = self.load_kw(self.time_s)
        temperature_c, fan_pct = self._given(self.setpoints[Kind.TEMPERATURE], self.setpoints[Kind.FAN])
        humidity = (
            {"humidity_pct": self.setpoints[Kind.HUMIDITY].copy()} if self.plant.layout.humidity_range_pct else {}
        )
        if "on" in self._levers:
            fault, run = self.fault, self.setpoints.get(Kind.RUN)
            run = None if run is None else np.where(fault.deaf, self._obeyed[Kind.RUN], run)
            self._duty.follow(run, fault.stopped, fault.seized, self.time_s - seconds, self.time_s)
        levers = self._given_levers(self.setpoints, self._duty.on) if self._levers else {}
        self.state = self.plant.step(temperature_c, fan_pct, self.rack_kw, seconds, **humidity, **levers)

    def _truth(self) -> dict[Point, Array]:
        state = self.state
        cooling_kw = np.asarray(state.cooling_kw)
        truth: dict[Point, Array | None] = {
            Signal.INLET: state.inlet_c,
            Signal.INLET_HUMIDITY: state.inlet_humidity_pct,
            Signal.RACK_POWER: self.metered_kw,
            Signal.SUPPLY: state.supply_c,
            Signal.RETURN: state.return_c,
            Signal.RETURN_HUMIDITY: state.return_humidity_pct,
            Signal.CRAC_POWER if cooling_kw.ndim else Signal.COOLING_POWER: cooling_kw.reshape(-1),
            Signal.RUNNING: self.running.astype(float),
            Signal.DRY_BULB: None if state.outdoor_c is None else np.array([state.outdoor_c]),
        }
        if self.site.water:
            truth[Signal.WATER_SUPPLY] = None if state.water_c is None else np.array([state.water_c])
            truth[Signal.VALVE] = state.valve_pct
        if Kind.PRESSURE in self.setpoints:
            truth |= {Signal.FLOOR_PRESSURE: state.pressure_pa, Signal.FAN_SPEED: state.fan_pct}
        if self.site.watched:
            peak_kw = float(np.sum(np.multiply(self.plant.layout.peak_kw, 1 / self._air_share - 1)))
            truth |= liquid.cdu_readings(len(self.site.watched), self.liquid_kw.sum(), peak_kw)
        if len(self.sensed) < len(self.rack_kw):
            for signal, values in truth.items():
                if values is not None and signal.spec.of is Equipment.RACK:
                    truth[signal] = values[self.sensed]
            truth[Signal.IT_POWER] = self.metered_kw.sum(keepdims=True)
        truth |= self.setpoints.items()
        return {signal: np.asarray(values) for signal, values in truth.items() if values is not None}

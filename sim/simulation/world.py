"""A plant under a workload and a scenario, kept up with a clock."""

import math
from functools import cached_property

import numpy as np

from coolward.daemon.clock import Clock
from coolward.plugins import Array, Kind, Plant, PlantState, Signal, Site
from coolward.plugins.catalogue import Equipment, Point
from coolward.plugins.plant import Breakable, Steady
from coolward.plugins.site import ServerFans
from coolward.sim.scenarios import Fault, Scenario
from coolward.sim.simulation.sensors import Sensors
from coolward.sim.simulation.twin import Twin
from coolward.sim.workload import Workload
from coolward.sim.workload.jumps import WithJumps

_LONGEST_STEP_S = 60
_SETTLING_STEPS, _SETTLING_STEP_S = 180, 10  # short steps, which any plant's integrator can take


class Simulation:
    """It begins settled at the fallback setpoints. Time 0 of the load and the scenario comes `warm_up_s` later."""

    state: PlantState  # the true values
    rack_kw: Array  # of every rack, sensed or not, without what warm air adds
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
        for unit, kind, knob in site.knobs:
            self.setpoints[kind][unit] = knob.fallback
        self.fallbacks = self.setpoints[Kind.TEMPERATURE].copy(), self.setpoints[Kind.FAN].copy()
        self._obeyed = self.setpoints  # as they were when a unit went deaf
        self._running: Array = np.ones(units)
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

    @property
    def metered_kw(self) -> Array:
        """What every rack draws."""
        return self.rack_kw if self.state.server_fan_kw is None else self.rack_kw + self.state.server_fan_kw

    def read(self) -> Array:
        """Every sensor, now, in the order of `sensors.index`. NaN is a sensor that has dropped out."""
        self.advance()
        values = self.sensors.measure(self._truth())
        self.fault.spoil(values[self.sensors.places[Signal.INLET]], self.time_s - self._scenario.start_s)
        return values

    def write(self, unit: int, kind: Kind, value: float) -> None:
        self.advance()
        self.setpoints[kind][unit] = value

    def advance(self) -> None:
        self._run_to(self._clock.now() - self._zero_s)

    def _run_to(self, now_s: float) -> None:
        steps = math.ceil((now_s - self.time_s) / _LONGEST_STEP_S)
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

    def steady(self, temperature_c: Array, fan_pct: Array, rack_kw: Array) -> PlantState:
        """Where these setpoints would lead under the fault of the moment. The room does not move."""
        return self._settler.steady(*self._given(temperature_c, fan_pct), rack_kw)

    @cached_property
    def _settler(self) -> Steady:
        if isinstance(self.plant, Steady):
            return self.plant
        return Twin(self.plant, self.setpoints[Kind.TEMPERATURE], self.setpoints[Kind.FAN], self.rack_kw)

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
        self._running = np.where(self.fault.stopped, 0.0, 1.0)
        if self._breakable:
            self._breakable.break_units(self.fault.stopped, self.fault.uncooled)
            vars(self).pop("_settler", None)  # a twin knows nothing of the change

    def _step(self, seconds: float) -> None:
        self.rack_kw = self.load_kw(self.time_s)
        temperature_c, fan_pct = self._given(self.setpoints[Kind.TEMPERATURE], self.setpoints[Kind.FAN])
        humidity = (
            {"humidity_pct": self.setpoints[Kind.HUMIDITY].copy()} if self.plant.layout.humidity_range_pct else {}
        )
        self.state = self.plant.step(temperature_c, fan_pct, self.rack_kw, seconds, **humidity)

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
            Signal.RUNNING: self._running,
            Signal.DRY_BULB: None if state.outdoor_c is None else np.array([state.outdoor_c]),
        }
        if len(self.sensed) < len(self.rack_kw):
            for signal, values in truth.items():
                if values is not None and signal.spec.of is Equipment.RACK:
                    truth[signal] = values[self.sensed]
            truth[Signal.IT_POWER] = self.metered_kw.sum(keepdims=True)
        truth |= self.setpoints.items()
        return {signal: np.asarray(values) for signal, values in truth.items() if values is not None}

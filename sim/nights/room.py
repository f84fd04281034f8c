"""A simulated room that plays several faults at once, and knows who left each setpoint as it is."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto

import numpy as np

from coolward.plugins import Array, Kind, Plant, Site
from coolward.plugins.plant import Trippable
from coolward.sim.nights.clock import NightClock
from coolward.sim.nights.trip import Trip
from coolward.sim.scenarios import Fault, ScenarioOptions
from coolward.sim.simulation import Simulation
from coolward.sim.workload import Workload

Script = Iterator[float]  # acts on the room, then yields the time at which it acts next
Setpoint = tuple[int, Kind]  # by the index in `Site.owners`


class Trouble(Enum):
    # Of a unit, by its index.
    STOPPED = auto()
    UNREACHABLE = auto()
    IGNORES_WRITES = auto()
    SEIZED = auto()
    # Of the water.
    TRIPPED = auto()
    # Of a device, by its name.
    ZEROS = auto()
    HUNG = auto()
    QUEUES_WRITES = auto()


class FaultyRoom(Simulation):
    def __init__(
        self,
        plant: Plant,
        site: Site,
        workload: Workload,
        clock: NightClock,
        seed: int,
        warm_up_s: float,
        time_of_day_s: float,
    ) -> None:
        self.clock, self._time_of_day_s = clock, time_of_day_s
        self.troubles: Counter[tuple[Trouble, int | str]] = Counter()  # counted, since faults overlap
        self.spoilers: list[Callable[[Array], None]] = []  # each changes the readings in place
        self.gains: list[Callable[[Array, float], Array]] = []  # each raises the racks' load at a time
        self.clamps: dict[Setpoint, tuple[float, float]] = {}
        self.queued: dict[str, list[tuple[int, Kind, float]]] = defaultdict(list)  # writes, by device
        self.chosen: dict[Setpoint, float] = {}  # the last value that a person or the BMS set
        self.unseen_resets: set[Setpoint] = set()  # factory values that no poll has shown yet
        self.on_hold_until: dict[int, float] = {}  # by unit, once the daemon has confirmed the hold
        self.writes_on_hold: list[tuple[float, int, Kind, float]] = []
        self.delivered: list[tuple[float, int, Kind, float]] = []
        self.trip = Trip()
        self._scripts: dict[Script, float] = {}
        self._reading: Array | None = None
        self._hottest_c: Array = np.array(-math.inf)
        super().__init__(plant, site, workload, clock, seed, warm_up_s=warm_up_s)
        self._hottest_c = self.state.inlet_c  # the night begins once the room has settled
        self.fault = Fault(plant.layout, ScenarioOptions(), np.empty(0), seed)

    @property
    def now_s(self) -> float:
        """From the end of the warm-up."""
        return self.clock.elapsed_s - self._zero_s

    @property
    def hottest_rack_c(self) -> Array:
        """Outside a chiller trip."""
        return self.by_rack(self._hottest_c)

    def by_rack(self, inlet_c: Array) -> Array:
        return np.asarray(np.where(np.isfinite(self.redline_c), inlet_c, -np.inf).max(axis=1))

    def schedule(self, at_s: float, script: Script) -> None:
        self._scripts[script] = at_s

    def advance(self) -> None:
        while (at_s := min(self._scripts.values(), default=math.inf)) <= self.now_s:
            script = min(self._scripts, key=self._scripts.__getitem__)
            self._run_to(at_s)
            self._scripts[script], self._reading = next(script, math.inf), None
        self._run_to(self.now_s)

    def suffer(self, troubles: Iterable[Trouble], victims: Iterable[int | str], until_s: float) -> Script:
        added = Counter((trouble, victim) for victim in victims for trouble in troubles)
        self.troubles += added
        self._stop_units()
        yield until_s
        self.troubles -= added
        self._stop_units()

    def has(self, trouble: Trouble, victim: int | str) -> bool:
        return (trouble, victim) in self.troubles

    def read(self) -> Array:
        self.advance()
        return self.readings()

    def readings(self) -> Array:
        """One measurement serves all the devices that are read at the same moment."""
        if self._reading is None:
            self._reading = self.sensors.measure(self._truth())
            for spoil in self.spoilers:
                spoil(self._reading)
        return self._reading

    def deliver(self, unit: int, kind: Kind, value: float) -> None:
        """A write of the daemon's arrives at its unit."""
        self.delivered.append((self.time_s, unit, kind, value))
        if not (self.has(Trouble.UNREACHABLE, unit) or self.has(Trouble.IGNORES_WRITES, unit)):
            low, high = self.clamps.get((unit, kind), (value, value))
            self._set(unit, kind, min(max(value, low), high))

    def deliver_queued(self, device: str) -> None:
        for write in self.queued.pop(device, []):
            self.deliver(*write)

    def choose(self, unit: int, kind: Kind, value: float) -> None:
        """A person or the BMS sets a value."""
        self._set(unit, kind, value)
        self.chosen[unit, kind] = value

    def reset(self, unit: int, kind: Kind, factory_value: float) -> None:
        self._set(unit, kind, factory_value)
        self.unseen_resets.add((unit, kind))

    def load_kw(self, time_s: float) -> Array:
        rack_kw = self.workload.rack_kw(time_s + self._time_of_day_s)
        for gain in self.gains:
            rack_kw = gain(rack_kw, time_s)
        return rack_kw

    def _set(self, unit: int, kind: Kind, value: float) -> None:
        self.setpoints[kind][self._places(unit, kind)], self._reading = value, None
        self.unseen_resets.discard((unit, kind))

    def _stop_units(self) -> None:
        units, tripped = range(len(self.site.cracs)), self.has(Trouble.TRIPPED, "water")
        self.fault.stopped = np.array([self.has(Trouble.STOPPED, unit) for unit in units])
        self.fault.seized = np.array([self.has(Trouble.SEIZED, unit) for unit in units])
        if isinstance(self.plant, Trippable):
            self.plant.trip_chiller(tripped)
        elif self.site.water:
            self.fault.uncooled = tripped & np.array([crac.name in self.site.water.units for crac in self.site.cracs])
        self._break_units()

    def _play_scenario(self) -> None:
        """The scripts take its place."""

    @property
    def _longest_step_s(self) -> float:
        """A ride-through is timed as finely in a twin as in a room that is polled."""
        return self.site.poll_interval_s if self.trip.under_way else super()._longest_step_s

    def _step(self, seconds: float) -> None:
        super()._step(seconds)
        self._reading = None
        if self.trip.under_way:
            self.trip.note(self.state.inlet_c, self.allowable_c, self.time_s)
        else:
            self._hottest_c = np.maximum(self._hottest_c, self.state.inlet_c)

"""Draws a night from a seed. Every chance, length and size of a fault is in this file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from coolward.plugins import Kind, Knob, Plant, PlantState, Signal, Site
from coolward.sim.nights.devices import BMS, RACK_SIGNALS, Network
from coolward.sim.nights.faults import buses, people, sensors, service, units
from coolward.sim.nights.faults.base import Fault
from coolward.sim.nights.faults.chiller import ChillerTrip
from coolward.sim.nights.faults.load import LoadGain
from coolward.sim.nights.faults.sensors import Target
from coolward.sim.scenarios import rows_of
from coolward.sim.workload import DAY_S

T = TypeVar("T")

_LAST_START = 0.8  # of the night: the rest lets a fault play out
_TO_THE_END = 0.4  # of the faults that can last
_GAINS_LOAD = 0.4  # of nights
_OF_LEVERS = 0.6  # of the nights in a room that has them
_LEAN_FAN_PCT = 60  # about where the policies run the fans


@dataclass(frozen=True)
class Plan:
    network: Network
    time_of_day_s: float  # of the workload, when the warm-up ends
    faults: Sequence[Fault]


def draw(seed: int, plant: Plant, site: Site, seconds: float) -> Plan:
    """It steps `plant`, which must not be one that is to play the night. No policy has any bearing on it."""
    dice = _Dice(seed, plant, site, seconds)
    time_of_day_s = dice.whole(0, DAY_S)
    kinds = (dice.sensor_fault, dice.sensor_fault, dice.bus_fault, dice.unit_fault, dice.person, dice.gateway_fault)
    faults = [dice.pick(kinds)() for _ in range(dice.pick([1, 2, 3]))]
    if dice.chance(_GAINS_LOAD):
        faults.append(dice.load_gain())
    if (of_levers := dice.lever_faults()) and dice.chance(_OF_LEVERS):  # drawn last, so other rooms' seeds keep theirs
        faults += dice.pick(of_levers)()
    return Plan(dice.network, time_of_day_s, sorted(faults, key=lambda fault: fault.start_s))


def _lean_state(plant: Plant, site: Site) -> PlantState:
    """The room on slowed fans, where the racks that limit a policy stand out."""
    layout = plant.layout
    temperature_c = np.array([crac.temperature.fallback for crac in site.cracs])
    fan_pct, rack_kw = np.clip(_LEAN_FAN_PCT, *site.fan_range_pct), np.add(layout.idle_kw, layout.peak_kw) / 2
    humidity = {"humidity_pct": np.full(layout.cracs, np.mean(pct))} if (pct := layout.humidity_range_pct) else {}
    for _ in range(60):
        state = plant.step(temperature_c, fan_pct, rack_kw, 10, **humidity)
    return state


class _Dice:
    """A night's faults favour one rack, one unit and one moment, as real ones with a common cause do."""

    def __init__(self, seed: int, plant: Plant, site: Site, seconds: float) -> None:
        self._random, self._site, self._seconds = np.random.default_rng([seed, 4]), site, seconds
        self._lean, self._rows = _lean_state(plant, site), rows_of(plant.layout)
        others = len(site.owners) - len(site.cracs)
        self.network = Network(len(site.racks), len(site.cracs), self.chance(0.5), others)
        self._sensed = plant.layout.sensed_racks
        limiting = int(self._lean.inlet_c[self._sensed].max(axis=1).argmax())
        self._usual_rack = limiting if self.chance(0.6) else self.pick(range(len(site.racks)))
        self._usual_unit = self.pick(range(len(site.cracs)))
        self._usual_s = self.whole(0, _LAST_START * seconds)

    def chance(self, share: float) -> bool:
        return bool(self._random.random() < share)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._random.integers(len(choices)))]

    def whole(self, low: float, high: float) -> float:
        return float(round(self._random.uniform(low, high)))

    def sensor_fault(self) -> Fault:
        when = self._lasting()
        if (humidity := self._humidity_sensor()) and self.chance(0.15):
            return sensors.Pinned(*when, humidity, 100)
        faults: list[Callable[[], Fault]] = [
            lambda: sensors.Dead(*when, self._sensors(of_link=True)),
            lambda: sensors.Frozen(*when, self._sensors(of_link=True)),
            lambda: sensors.Slow(*when, self._sensors(of_link=True), 60 * self.whole(5, 15)),
            lambda: sensors.Pinned(*when, self._sensors(), self.whole(40, 85)),
            lambda: sensors.Pinned(*when, self._sensors(), self.pick([0, 4, 10])),
            lambda: sensors.ReadsLow(*when, self._sensors(), self.whole(2, 5)),
            lambda: sensors.Drifting(*when, self._sensors(), self.pick([-1, -1, 1]) * self.whole(2, 15) / 10),
        ]
        return self.pick(faults)()

    def bus_fault(self) -> Fault:
        of_units, start_s = self.network.unit_devices, self._start_s()
        gateways, every_unit = list(self.network.sensor_gateways), list(dict.fromkeys(of_units))
        writable = self.pick([[of_units[self._unit()]], every_unit])
        devices = self.pick([[self.pick(gateways)], gateways, writable, writable, gateways + every_unit])
        if self.chance(1 / 3):
            return buses.Zeros(start_s, start_s + self.pick([1, 1, 2, 3, 6]) * self._site.poll_interval_s, devices)
        if self.chance(1 / 2):
            return buses.Hang(start_s, start_s + self._length_s(5, 600), devices)
        if self.chance(1 / 2):  # it is often a burst of writes that chokes a gateway
            start_s -= start_s % self._site.control_interval_s
        return buses.LateWrites(start_s, start_s + self._length_s(5, 600), writable, reads_fail=self.chance(0.5))

    def unit_fault(self) -> Fault:
        unit = self._unit()
        faults: list[Callable[[], Fault]] = [
            lambda: units.Stop(*self._lasting(), unit, with_card=self.chance(0.5)),
            lambda: units.PowerCycle(*self._brief(60, 600), unit, self._factory_values(unit)),
            lambda: units.IgnoresWrites(*self._lasting(), unit),
            lambda: self._clamp(unit),
        ]
        return self.pick(faults)()

    def person(self) -> Fault:
        unit, when = self._unit(), self._lasting()
        return self._person_at(*self._knob(unit), *when)

    def _person_at(self, unit: int, kind: Kind, knob: Knob, start_s: float, end_s: float) -> Fault:
        value, name = self._someones_value(kind, knob), self._name(unit)
        alike = [other for other, *same in self._site.knobs if same == [kind, knob] and self._name(other) == name]
        bms_units, bms_value = self.pick([[unit], alike]), self.pick([knob.fallback, value])
        faults = [
            people.PanelChange(start_s, start_s, unit, kind, value, name),
            people.BmsRewrites(start_s, end_s, bms_units, kind, bms_value, self.pick([15, 60, 300, 900]), name),
            people.Hold(start_s, end_s, unit, math.isfinite(end_s) and self.chance(0.5), name),
            people.HandBack(start_s, end_s),
        ]
        return self.pick(faults)

    def gateway_fault(self) -> Fault:
        at_s = self._start_s()
        faults = [
            service.Kill(at_s, at_s),
            service.PowerCut(*self._brief(60, 300)),
            service.Restart(at_s, at_s),
            service.Reload(at_s, at_s, renames=self.chance(0.5)),
            service.FullDisk(*self._lasting()),
        ]
        return self.pick(faults)

    def load_gain(self) -> Fault:
        rack, ramp_s = self._sensed[self._rack()], self._length_s(10, 1200)
        if self.chance(0.5):
            return LoadGain(*self._lasting(), f"rack {rack + 1}", [rack], ramp_s)
        row = self._rows[rack]
        return LoadGain(*self._lasting(), f"row {row + 1}", np.flatnonzero(self._rows == row).tolist(), ramp_s)

    def lever_faults(self) -> list[Callable[[], list[Fault]]]:
        """The kinds that this room can have. Nothing is drawn until one is called."""
        site, kinds = self._site, list[Callable[[], list[Fault]]]()
        levers = [each for each in site.knobs if self._name(each[0]) or each[1] is Kind.RUN]
        commanded = [owner for owner, kind, _ in levers if kind is Kind.RUN]
        groups = zip(site.groups, site.members[len(site.cracs) :], strict=False)
        if spare := commanded + [unit for group, members in groups if group.min_running for unit in members]:
            kinds += [lambda: self._failed_start(spare)] * 2
        if levers:
            kinds.append(lambda: [self._person_at(*self.pick(levers), *self._lasting())])
        if self.network.others:
            kinds.append(lambda: [self._bms_fault()])
        if site.water:
            kinds += [self._trip, self._trip, lambda: [self._valve_fault()]]
        return kinds

    def _failed_start(self, spare: Sequence[int]) -> list[Fault]:
        """Something calls for the unit soon afterwards."""
        start_s = self._start_s()
        then = start_s + self.whole(10, 600), math.inf
        calls = [
            units.Stop(*then, self._unit(), with_card=False),
            replace(self.load_gain(), start_s=then[0], end_s=then[1]),
        ]
        return [units.WillNotStart(start_s, math.inf, spare), self.pick(calls)]

    def _trip(self) -> list[Fault]:
        return [ChillerTrip(*self._brief(60, 900))]

    def _bms_fault(self) -> Fault:
        faults: list[Callable[[], Fault]] = [
            lambda: buses.Hang(*self._lasting(), [BMS]),
            lambda: buses.Zeros(*self._brief(10, 60), [BMS]),
            lambda: buses.LateWrites(*self._brief(5, 600), [BMS], reads_fail=self.chance(0.5)),
        ]
        return self.pick(faults)()

    def _valve_fault(self) -> Fault:
        when, valves = self._lasting(), Target("every valve", range(len(self._site.cracs)), [Signal.VALVE])
        return self.pick(
            [sensors.Dead(*when, valves), sensors.Frozen(*when, valves), sensors.Pinned(*when, valves, 20)]
        )

    def _name(self, owner: int) -> str:
        """Empty for a unit, which goes by its number."""
        return "" if owner < len(self._site.cracs) else self._site.owners[owner].name

    def _start_s(self) -> float:
        last_s = _LAST_START * self._seconds
        if self.chance(0.5):
            return self.whole(self._usual_s, min(self._usual_s + 900, last_s))
        return self.whole(0, last_s)

    def _length_s(self, shortest_s: float, longest_s: float) -> float:
        """Short ones are as common as long ones, on a logarithmic scale."""
        return float(round(shortest_s * (longest_s / shortest_s) ** self._random.random()))

    def _brief(self, shortest_s: float, longest_s: float) -> tuple[float, float]:
        start_s = self._start_s()
        return start_s, start_s + self._length_s(shortest_s, longest_s)

    def _lasting(self) -> tuple[float, float]:
        start_s, end_s = self._brief(300, 3 * 3600)
        return start_s, math.inf if self.chance(_TO_THE_END) or end_s > self._seconds else end_s

    def _rack(self) -> int:
        return self._usual_rack if self.chance(0.7) else self.pick(range(len(self._site.racks)))

    def _unit(self) -> int:
        return self._usual_unit if self.chance(0.5) else self.pick(range(len(self._site.cracs)))

    def _sensors(self, *, of_link: bool = False) -> Target:
        """A fault `of_link` lies in the way that readings travel, so at a gateway it strikes every kind of them."""
        rack, unit, gateways = self._rack(), self._unit(), self.network.sensor_gateways
        inlet, gateway = self.pick(range(self._site.racks[rack].inlets)), self.pick(list(gateways))
        signals, air = RACK_SIGNALS if of_link else (Signal.INLET,), self.pick([Signal.SUPPLY, Signal.RETURN])
        hottest = Target("the hottest inlet", None, only_hottest=True)
        one_gateway = Target(f"all inlets on {gateway}", gateways[gateway], signals)
        targets = [
            hottest,
            hottest,
            Target(f"rack {rack + 1} inlet {inlet + 1}", [rack], only_inlet=inlet),
            Target("the hottest rack", None),
            Target(f"rack {rack + 1}", [rack]),
            one_gateway,
            Target("every sensor gateway", range(len(self._site.racks)), signals) if of_link else one_gateway,
            Target(f"the {air} sensor of unit {unit + 1}", [unit], [air]),
        ]
        return self.pick(targets)

    def _humidity_sensor(self) -> Target | None:
        rack, unit, targets = self._rack(), self._unit(), []
        if self._lean.inlet_humidity_pct is not None:
            targets.append(Target(f"a humidity sensor of rack {rack + 1}", [rack], [Signal.INLET_HUMIDITY], False, 0))
        if self._lean.return_humidity_pct is not None:
            targets.append(Target(f"the humidity sensor of unit {unit + 1}", [unit], [Signal.RETURN_HUMIDITY]))
        return self.pick(targets) if targets else None

    def _knob(self, unit: int) -> tuple[int, Kind, Knob]:
        """What sets the unit's fan or its temperature, which may be a group's."""
        site = self._site
        kinds = (Kind.FAN, Kind.PRESSURE) if site.cracs[unit].fan and self.chance(0.5) else (Kind.TEMPERATURE,)
        return next(each for each in site.knobs if each[1] in kinds and unit in site.members[each[0]])

    def _someones_value(self, kind: Kind, knob: Knob) -> float:
        """It may be warmer or cooler than what a policy has set by then."""
        if kind not in (Kind.TEMPERATURE, Kind.FAN):
            return self.whole(knob.low, knob.high)
        return _within(knob, 5 * self.whole(8, 20) if kind is Kind.FAN else knob.fallback + self.whole(-4, 16) / 2)

    def _factory_values(self, unit: int) -> dict[Kind, float]:
        crac = self._site.cracs[unit]
        warmer_k, fan_pct = self.pick([(8, 40), (6, 60), (4, 80)])
        values = {Kind.TEMPERATURE: _within(crac.temperature, crac.temperature.fallback + warmer_k)}
        values |= {Kind.FAN: _within(crac.fan, fan_pct)} if crac.fan else {}
        return {kind: value for kind, value in values.items() if kind not in crac.shared}

    def _clamp(self, unit: int) -> Fault:
        """The narrower range may leave out the fallback."""
        unit, kind, knob = self._knob(unit)
        most = 0.4 * (knob.high - knob.low)
        low, high = knob.low + self.whole(0, most), knob.high - self.whole(0, most)
        return units.Clamps(*self._lasting(), unit, kind, min(low, high), high, self._name(unit))


def _within(knob: Knob, value: float) -> float:
    return min(max(value, knob.low), knob.high)

"""A simulation as the daemon sees it: one device, with a point for each sensor and setpoint."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

from coolward.daemon.config.wiring import Address, Input, Wiring
from coolward.plugins import CoolwardError, DeviceConfig, Kind, PointConfig, Reading, Signal, Site
from coolward.plugins.catalogue import Equipment, Point
from coolward.sim.simulation.world import Simulation

DEVICE = "room"


def _without_setpoint(typed: object) -> object:
    """A site file writes `fan_setpoint`."""
    return typed.removesuffix("_setpoint") if isinstance(typed, str) else typed


class SimulatedPoint(PointConfig):
    signal: Annotated[Point, BeforeValidator(_without_setpoint)] = Field(description="what the point shows")
    owner: int = Field(0, ge=0, description="the rack's or unit's place in the room, from 0; groups follow the units")
    inlet: int = Field(0, ge=0, description="the inlet's place on its rack, from 0")

    @property
    def writable(self) -> bool:
        return isinstance(self.signal, Kind)


class SimulatedLink:
    def __init__(self, simulation: Simulation, points: Sequence[SimulatedPoint]) -> None:
        self._simulation = simulation
        self._places = np.array([self._place(point) for point in points], int)

    def _place(self, point: SimulatedPoint) -> int:
        try:
            return self._simulation.index(point.signal, point.owner, point.inlet)
        except LookupError:
            where = f"{point.signal} with owner {point.owner} and inlet {point.inlet}"
            raise CoolwardError(f"The simulated room has no {where}. Both count from 0.") from None

    async def read(self) -> Reading:
        raw = self._simulation.read()[self._places]
        return Reading(raw, dict.fromkeys(np.isnan(raw).nonzero()[0].tolist(), "the sensor does not answer"))

    async def write(self, point: SimulatedPoint, raw: float) -> float:
        assert isinstance(point.signal, Kind)
        self._simulation.write(point.owner, point.signal, raw)
        return raw

    async def close(self) -> None:
        pass


class SimulationDriver:
    """Serves one simulation that is already built."""

    Device: ClassVar[type[DeviceConfig]] = DeviceConfig
    Point: ClassVar[type[PointConfig]] = SimulatedPoint

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def link(self, device: DeviceConfig, points: Sequence[SimulatedPoint]) -> SimulatedLink:
        return SimulatedLink(self._simulation, points)


def wiring_of(simulation: Simulation, without: Collection[Point] = ()) -> Wiring:
    """Every sensor and setpoint that the site has, less the signals in `without`."""
    inputs = [
        Input(name, signal, owner, Address(DEVICE, SimulatedPoint(signal=signal, owner=owner, inlet=inlet)), inlet)
        for signal in simulation.sensors.shapes
        if signal not in without
        for name, owner, inlet in _owners(simulation, signal)
    ]
    outputs = {(each.owner, each.signal): each.address for each in inputs if isinstance(each.signal, Kind)}
    return Wiring({DEVICE: DeviceConfig(driver="sim")}, inputs, outputs)


def _owners(simulation: Simulation, signal: Point) -> Iterator[tuple[str, int, int]]:
    site, words = simulation.site, signal.replace("_", " ") + " setpoint" * isinstance(signal, Kind)
    if signal in (Signal.INLET, Signal.INLET_HUMIDITY):
        for owner, rack in enumerate(site.racks):
            yield from ((f"{rack.name} {words} {inlet + 1}", owner, inlet) for inlet in range(rack.inlets))
    elif signal is Signal.RACK_POWER:
        yield from ((f"{rack.name} power", owner, 0) for owner, rack in enumerate(site.racks))
    elif not signal.spec.of.is_named:
        yield words, 0, 0
    else:
        if signal.spec.of is not Equipment.CRAC:
            words = signal.spec.key.replace("_", " ")
        yield from ((f"{site.owners[owner].name} {words}", owner, 0) for owner in _equipped(site, signal))


def _equipped(site: Site, signal: Point) -> list[int]:
    """Those of `Site.owners` that have the point."""
    if isinstance(signal, Kind):
        return [owner for owner, kind, _ in site.knobs if kind is signal]
    loops = _equipped(site, Kind.PRESSURE)
    if signal is Signal.FLOOR_PRESSURE:
        return loops
    if signal is Signal.FAN_SPEED:
        return sorted(unit for loop in loops for unit in site.members[loop])
    if signal is Signal.VALVE:
        return site.members[site.equipment_of.index(Equipment.WATER)]
    return [owner for owner, equipment in enumerate(site.equipment_of) if equipment is signal.spec.of]

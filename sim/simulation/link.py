"""A simulation as the daemon sees it: one device, with a point for each sensor and setpoint."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from coolward.daemon.wiring import SETPOINT_SIGNALS, Address, Input, Signal, Wiring
from coolward.plugins import CoolwardError, DeviceConfig, PointConfig, Reading
from coolward.sim.simulation.world import Simulation

DEVICE = "room"
_KINDS = {signal: kind for kind, signal in SETPOINT_SIGNALS.items()}


class SimulatedPoint(PointConfig):
    signal: Signal = Field(description="what the point shows")
    owner: int = Field(0, ge=0, description="the rack's or unit's place in the room, from 0")
    inlet: int = Field(0, ge=0, description="the inlet's place on its rack, from 0")

    @property
    def writable(self) -> bool:
        return self.signal in _KINDS


class SimulatedLink:
    def __init__(self, simulation: Simulation, points: Sequence[SimulatedPoint]) -> None:
        self._simulation = simulation
        self._places = np.array([self._place(point) for point in points], int)

    def _place(self, point: SimulatedPoint) -> int:
        try:
            return self._simulation.sensors.index(point.signal, point.owner, point.inlet)
        except LookupError:
            where = f"{point.signal} with owner {point.owner} and inlet {point.inlet}"
            raise CoolwardError(f"The simulated room has no {where}. Both count from 0.") from None

    async def read(self) -> Reading:
        raw = self._simulation.read()[self._places]
        return Reading(raw, dict.fromkeys(np.isnan(raw).nonzero()[0].tolist(), "the sensor does not answer"))

    async def write(self, point: SimulatedPoint, raw: float) -> float:
        self._simulation.write(point.owner, _KINDS[point.signal], raw)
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


def wiring_of(simulation: Simulation, without: Collection[Signal] = ()) -> Wiring:
    """Every sensor and setpoint that the site has, less the signals in `without`."""
    inputs = [
        Input(name, signal, owner, Address(DEVICE, SimulatedPoint(signal=signal, owner=owner, inlet=inlet)), inlet)
        for signal in simulation.sensors.shapes
        if signal not in without
        for name, owner, inlet in _owners(simulation, signal)
    ]
    outputs = {(each.owner, _KINDS[each.signal]): each.address for each in inputs if each.signal in _KINDS}
    return Wiring({DEVICE: DeviceConfig(driver="sim")}, inputs, outputs)


def _owners(simulation: Simulation, signal: Signal) -> Iterator[tuple[str, int, int]]:
    site, words = simulation.site, signal.replace("_", " ")
    if signal in (Signal.INLET, Signal.INLET_HUMIDITY):
        for owner, rack in enumerate(site.racks):
            yield from ((f"{rack.name} {words} {inlet + 1}", owner, inlet) for inlet in range(rack.inlets))
    elif signal is Signal.RACK_POWER:
        yield from ((f"{rack.name} power", owner, 0) for owner, rack in enumerate(site.racks))
    elif signal is Signal.COOLING_POWER:
        yield words, 0, 0
    else:
        for owner, crac in enumerate(site.cracs):
            if signal not in _KINDS or getattr(crac, _KINDS[signal]):
                yield f"{crac.name} {words}", owner, 0

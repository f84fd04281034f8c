"""The `sim` driver: a simulated room in place of a device."""

from argparse import Namespace
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from coolward.plugins import DeviceConfig, PointConfig, Registry, SitePath
from coolward.sim.simulation import SimulatedLink, SimulatedPoint
from coolward.sim.simulation.real_time import in_real_time


class SimulatedDevice(DeviceConfig):
    room: str = Field("paper", description="as for --room")
    workload: SitePath | None = Field(None, description="as for --workload; a synthetic day unless given")
    seed: int = Field(0, ge=0, description="fixes the room, the load and the sensors' noise")


class SimulatedDriver:
    """A simulated room. Named in a site file, it runs in real time and starts afresh with each process."""

    Device: ClassVar[type[DeviceConfig]] = SimulatedDevice
    Point: ClassVar[type[PointConfig]] = SimulatedPoint

    def link(self, device: SimulatedDevice, points: Sequence[SimulatedPoint]) -> SimulatedLink:
        return SimulatedLink(in_real_time(device.room, device.workload, device.seed, Registry()), points)

    @staticmethod
    def dry_run(args: Namespace) -> int:
        from coolward.sim.dry_run import dry_run

        return dry_run(args)

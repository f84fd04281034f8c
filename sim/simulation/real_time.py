"""A simulation that follows the real clock, with no end."""

import math
from pathlib import Path

from coolward.daemon.clock import Clock
from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from coolward.sim.scenarios import open_scenario
from coolward.sim.simulation.site import site_of
from coolward.sim.simulation.world import Simulation
from coolward.sim.workload import open_workload


class _FastClock(Clock):
    def __init__(self, speed: float) -> None:
        self._speed = speed

    def now(self) -> float:
        return super().now() * self._speed


def in_real_time(
    room: str, workload: str | Path | None, seed: int, registry: Registry, speed: float = 1, scenario: str | None = None
) -> Simulation:
    plant = open_room(room, seed, registry)
    load, played = open_workload(workload, plant.layout, seed), open_scenario(scenario, plant.layout, math.inf)
    return Simulation(plant, site_of(plant.layout, room), load, _FastClock(speed), seed, played)

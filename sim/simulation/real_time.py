"""A simulation on the real clock, for a site file that names the `sim` driver."""

from pathlib import Path

from coolward.daemon.clock import Clock
from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from coolward.sim.simulation.site import site_of
from coolward.sim.simulation.world import Simulation
from coolward.sim.workload import open_workload


def in_real_time(room: str, workload: Path | None, seed: int, registry: Registry) -> Simulation:
    plant = open_room(room, seed, registry)
    return Simulation(plant, site_of(plant.layout, room), open_workload(workload, plant.layout, seed), Clock(), seed)

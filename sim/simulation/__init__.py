"""A simulated room behind the driver contract, so that the daemon's own cycle can run on it."""

from coolward.sim.simulation.link import SimulatedLink, SimulatedPoint, wiring_of
from coolward.sim.simulation.score import Score
from coolward.sim.simulation.site import site_of
from coolward.sim.simulation.world import Simulation

__all__ = ["Score", "SimulatedLink", "SimulatedPoint", "Simulation", "site_of", "wiring_of"]

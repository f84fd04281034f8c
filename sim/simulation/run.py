"""One policy in one simulated room, through the daemon's own cycle and guard."""

import asyncio
import math
from collections.abc import Collection, Sequence
from pathlib import Path

from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.installation import Installation, PolicyChoice
from coolward.daemon.events import Event, Observer
from coolward.daemon.runtime.virtual import run_virtual
from coolward.plugins import Plant, Site
from coolward.plugins.catalogue import Point
from coolward.sim.scenarios import open_scenario
from coolward.sim.simulation.link import SimulationDriver, wiring_of
from coolward.sim.simulation.score import Score
from coolward.sim.simulation.world import Simulation
from coolward.sim.workload import Trace

MOST_HOURS = 24 * 366


class Run(Observer):
    """`seconds` are scored, and `warm_up_s` come before them."""

    def __init__(
        self,
        plant: Plant,
        site: Site,
        trace: Trace,
        seed: int,
        seconds: float,
        *,
        scenario: str | None = None,
        warm_up_s: float = 0,
        without: Collection[Point] = (),
    ) -> None:
        self.clock = VirtualClock()
        self.seconds = warm_up_s + seconds
        workload, played = trace.deal(plant.layout, seed), open_scenario(scenario, plant.layout, seconds)
        self.simulation = Simulation(plant, site, workload, self.clock, seed, played, warm_up_s)
        self.score = Score(self.simulation)
        self._without = without
        self._task: asyncio.Task[None] | None = None
        self._stopped = False

    def installation(self, policy: PolicyChoice, model: Path | None = None) -> Installation:
        site = self.simulation.site
        shown = f"{site.name}, load: {self.simulation.workload.name}"
        return Installation(site, wiring_of(self.simulation, self._without), "control", policy, model, simulated=shown)

    async def play(
        self,
        installation: Installation,
        observers: Sequence[Observer] = (),
        *,
        speed: float = math.inf,
        isolated: bool = False,
        serve: bool = False,
    ) -> None:
        """Returns at the end, or soon after `stop`."""
        self._task = asyncio.create_task(
            run_virtual(
                installation,
                SimulationDriver(self.simulation),
                self.clock,
                seconds=self.seconds,
                speed=speed,
                observers=(self.score, self, *observers),
                truth=self.simulation,
                isolated=isolated,
                serve=serve,
            )
        )
        try:
            await self._task
            self.clock.elapsed_s = self.seconds  # the last poll may fall short of the end
        except asyncio.CancelledError:
            if not self._stopped:
                raise
        if self.simulation.failure:
            raise self.simulation.failure
        self.simulation.advance()
        self.score.catch_up()

    def stop(self) -> None:
        if self._task and not self._stopped:
            self._stopped = self._task.cancel()

    def notice(self, event: Event) -> None:
        if self.simulation.failure:
            self.stop()

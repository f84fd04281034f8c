"""The notice for a worn unit, through the whole daemon. After a healthy day, one unit loses a third of its air; with
--healthy, none ever does.

PYTHONPATH=tests python tests/benchmarks/wear.py WORKLOAD hall:40x4,101 plenum:24x4,102
"""

import argparse
import asyncio

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.events import Alarmed, Observer, Proposed
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import DAY_S, open_trace
from support.outlook_rooms import Wearing, room


class Watch(Observer):
    def __init__(self, run, worn):
        self._run, self._worn, self.notices, self.tested_h, self.hottest_c = run, worn, [], 0, 0

    def notice(self, event):
        simulation = self._run.simulation
        if self._worn is not None and simulation.time_s >= DAY_S:
            simulation.plant.air[self._worn] = 2 / 3
        if isinstance(event, Proposed) and not event.early and "short of air" in event.setpoints.reason:
            self.tested_h += simulation.site.control_interval_s / 3600
        if self.tested_h:
            self.hottest_c = max(self.hottest_c, simulation.state.inlet_c.max())
        if isinstance(event, Alarmed) and event.alarm.code == "unit-worn":
            self.notices.append(f"at {simulation.time_s / 3600:.0f} h, {event.alarm.happened[:32]}")
            if self._worn is not None:
                self._run.stop()


def measure(name, seed, trace, poll_s, healthy_days):
    plant = Wearing(room(name, seed))
    site = site_of(plant.layout, name)
    limits = site.limits.model_copy(update={"stale_after_s": max(60, 3 * poll_s)})
    site = site.model_copy(update={"poll_interval_s": poll_s, "limits": limits})
    variable = [unit for unit, crac in enumerate(site.cracs) if crac.fan]
    worn = None if healthy_days else variable[seed % len(variable)]
    run = Run(plant, site, trace, seed, (healthy_days or 2) * DAY_S)
    watch = Watch(run, worn)
    asyncio.run(run.play(run.installation(PolicyChoice("mpc", {"learn_hours": 6})), [watch]))
    truth = "healthy" if worn is None else f"{site.cracs[worn].name} wears at 24 h"
    test = f"tested for {watch.tested_h:.1f} h, at up to {watch.hottest_c:.1f} °C" if watch.tested_h else "no test"
    print(f"{name},{seed}: {truth}; {test}; {watch.notices or 'no notice'}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("workload")
    parser.add_argument("cases", nargs="+", metavar="ROOM,SEED")
    parser.add_argument("--poll", type=float, default=30, metavar="SECONDS")
    parser.add_argument("--healthy", type=int, metavar="DAYS")
    args = parser.parse_args()
    for case in args.cases:
        name, seed = case.split(",")
        measure(name, int(seed), open_trace(args.workload), args.poll, args.healthy)

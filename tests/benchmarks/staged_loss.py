"""The hottest true inlet after each unit fails in a hall that `mpc` has staged, with the daemon answering.

From tests/: python -m benchmarks.staged_loss WORKLOAD hall:40x4+staging,301 hall:120x8+staging,301
"""

import asyncio
import sys
import tempfile

from benchmarks.what_if import ASKED_S, Trial

from coolward.daemon.config.installation import PolicyChoice
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace
from support.outlook_rooms import room

if __name__ == "__main__":
    for case in sys.argv[2:]:
        name, seed = case.split(",")
        plant = room(name, int(seed))
        run = Run(plant, site_of(plant.layout, name), open_trace(sys.argv[1]), int(seed), 2 * ASKED_S)
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(run, folder)
            asyncio.run(run.play(run.installation(PolicyChoice("mpc", {"learn_hours": 6})), [trial]))
        for (unit, loss), peak_c in zip(trial.outlook.unit_lost.items(), trial.peaks_c, strict=True):
            if loss.verdict != "stopped":
                print(case, unit, f"reached {peak_c:.1f} °C; what-if said {loss.verdict},", loss.worst_c, loss.range_c)

"""A simulated run through the daemon and its history, with the report on it."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.config.operator_settings import OperatorSettings, Tariff
from coolward.daemon.events import Observer, Polled
from coolward.daemon.history.reader import read_periods, read_racks
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.report.build import build_findings
from coolward.daemon.report.sources import Source
from coolward.daemon.report.trial import pair_blocks
from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.simulation.score import objective_kwh
from coolward.sim.workload import open_trace

WARM_UP_S = 6 * 3600


class Recording(Observer):
    def __init__(self, recorder, simulation):
        self.recorder, self.simulation = recorder, simulation

    def notice(self, event):
        if isinstance(event, Polled) and self.simulation.time_s > 0:
            self.recorder.add(event)
            if self.recorder.crowded:
                self.recorder.commit()


def reported(room, policy, hours, seed=0, trace=None, poll_s=60, mode="control", trial=None, without=(), **options):
    """The findings, the periods, and the true mean power of cooling and server fans."""
    plant = open_room(room, seed, Registry())
    site = site_of(plant.layout, room).model_copy(update={"poll_interval_s": poll_s})
    run = Run(
        plant, site, trace or open_trace("synthetic-swing"), seed, 3600 * hours, warm_up_s=WARM_UP_S, without=without
    )
    installation = replace(
        run.installation(PolicyChoice(policy, options)), mode=mode, operator=OperatorSettings(trial=trial)
    )
    with tempfile.TemporaryDirectory() as name:
        recorder = Recorder(folder := Path(name), installation)
        asyncio.run(run.play(installation, [Recording(recorder, run.simulation)]))
        recorder.commit()
        recorder.close()
        source = Source("history", installation.site, read_periods(folder), read_racks(folder))
    findings = build_findings(source, pair_blocks(source.periods), Tariff())
    return findings, source.periods, objective_kwh(run.score.summary(policy)) / hours

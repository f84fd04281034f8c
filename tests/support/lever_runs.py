"""A fault-free run through the guard, which must stay safe and silent. A minute's poll keeps it quick."""

import asyncio

from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace
from support.instruments import Alarms


def played(room, hours, policy="mpc", plant=None, observers=()):
    plant, alarms = plant or open_room(room, 5, Registry()), Alarms()
    site = site_of(plant.layout, room).model_copy(update={"poll_interval_s": 60})
    run = Run(plant, site, open_trace(None), 5, 3600 * hours)
    asyncio.run(run.play(run.installation(PolicyChoice(policy, {})), [alarms, *observers]))
    summary = run.score.summary(policy)
    assert (summary["minutes_over_redline"], summary["failure"], alarms.raised) == (0, None, [])
    return summary, run.simulation

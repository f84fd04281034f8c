"""Fault-free days in a simulated hall whose inlet sensors are as coarse or as slow as real ones."""

import asyncio

import numpy as np

from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.events import Alarmed, Observer
from coolward.plugins import Registry, Signal
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace


class Alarms(Observer):
    def __init__(self):
        self.raised = []

    def notice(self, event):
        if isinstance(event, Alarmed) and event.active:
            self.raised.append(event.alarm)


def play(policy, hours, room="hall:20x4", workload="synthetic-swing", seed=0, spoil=lambda inlet_c, time_s: inlet_c):
    """Returns the run's summary, and the alarms that were raised. `spoil` gives what the inlets show."""
    plant = open_room(room, seed, Registry())
    run = Run(plant, site_of(plant.layout, room), open_trace(workload), seed, 3600 * hours)
    simulation, alarms = run.simulation, Alarms()
    read, inlets = simulation.read, simulation.sensors.places[Signal.INLET]

    def spoilt():
        values = read()
        values[inlets] = spoil(values[inlets], simulation.time_s)
        return values

    simulation.read = spoilt
    asyncio.run(run.play(run.installation(PolicyChoice(policy, {})), [alarms]))
    return run.score.summary(policy), alarms.raised


class Instruments:
    """Each sensor rounds to `count_k`, and holds its reading for `every_s`: in its own turn, or all together."""

    def __init__(self, count_k=0.1, every_s=0, together=False):
        self.count_k, self.every_s, self.together = count_k, every_s, together
        self.shown_c = self.due_s = None

    def __call__(self, inlet_c, time_s):
        inlet_c = (np.round(inlet_c / self.count_k) * self.count_k).round(3)
        if self.shown_c is None:
            turns = np.ones(len(inlet_c)) if self.together else np.random.default_rng(0).random(len(inlet_c))
            self.shown_c, self.due_s = inlet_c, time_s + turns * self.every_s
        due = time_s >= self.due_s
        self.shown_c, self.due_s = np.where(due, inlet_c, self.shown_c), self.due_s + due * self.every_s
        return self.shown_c


KINDS = {
    "plain": {},
    "whole-degree": {"count_k": 1},
    "15-minute": {"every_s": 900},
    "15-minute, all at once": {"every_s": 900, "together": True},
    "whole-degree and 15-minute": {"count_k": 1, "every_s": 900},
}


def flat_battery(coolest=True, after_s=3 * 3600):
    """The coolest or the hottest rack loses all three of its inlets."""
    lost = []

    def spoil(inlet_c, time_s):
        racks_c = inlet_c.reshape(-1, 3)
        if time_s >= after_s and not lost:
            lost.append((np.argmin if coolest else np.argmax)(racks_c.max(axis=1)))
        racks_c[lost] = np.nan
        return inlet_c

    return spoil

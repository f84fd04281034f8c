"""A plant as an outsider would write it: it can only step, with a plain Euler integrator."""

import asyncio

import numpy as np

from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import PlantLayout, PlantState, ServerFans
from coolward.plugins.physics import AIR_KJ_PER_M3K, PAPER_COP, cooling_power_kw
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace


def layout(racks=20, **changes):
    usual = {"redline_c": 27, "supply_range_c": (16, 30), "fan_range_pct": (30, 100)}
    return PlantLayout(4, 3, [6.0] * racks, [10.0] * racks, **usual | changes)


class MixedRoom:
    """Each unit feeds five racks, and exhaust comes back in as airflow falls."""

    def __init__(self, seed=0):
        self.layout = layout()
        self.inlet_c = np.full((20, 3), 20.0)

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        rise_k = rack_kw.sum() / (AIR_KJ_PER_M3K * 0.09 * fan_pct.sum())
        fed_c = np.repeat(0.5 * supply_c + 0.5 * supply_c.mean(), 5)
        settled_c = (fed_c + 0.02 * rack_kw * rise_k**1.5)[:, None] + [0, 0.3, 0.6]
        self.inlet_c += (settled_c - self.inlet_c) * seconds / 120
        cooling_kw = cooling_power_kw(rack_kw.sum() * fan_pct / fan_pct.sum(), supply_c, fan_pct).sum()
        return PlantState(self.inlet_c.copy(), supply_c, supply_c + rise_k, cooling_kw)


def played(plant, policy, hours, workload=None, scenario=None, warm_up_hours=0, **options):
    """Polls once a minute, which keeps tests quick."""
    site = site_of(plant.layout, "test").model_copy(update={"poll_interval_s": 60})
    run = Run(plant, site, open_trace(workload), 1, hours * 3600, scenario=scenario, warm_up_s=warm_up_hours * 3600)
    asyncio.run(run.play(run.installation(PolicyChoice(policy, options))))
    return run.score.summary(policy)


def papers_terms(site):
    """DX units on the paper's curve, and servers that draw the same in any air."""
    cracs = tuple(crac.model_copy(update={"cooling": "dx"}) for crac in site.cracs)
    return site.model_copy(update={"cracs": cracs, "cop": PAPER_COP, "server_fans": ServerFans(pct_per_k=0)})

"""mpc on each lever, through the guard, judged by the hall's true values. A minute's poll keeps them quick."""

import asyncio

import pytest

from coolward.daemon.config.installation import PolicyChoice
from coolward.plugins import Kind, Registry
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace
from support.instruments import Alarms


def played(room, hours, policy="mpc"):
    plant, alarms = open_room(room, 5, Registry()), Alarms()
    site = site_of(plant.layout, room).model_copy(update={"poll_interval_s": 60})
    run = Run(plant, site, open_trace(None), 5, 3600 * hours)
    asyncio.run(run.play(run.installation(PolicyChoice(policy, {})), [alarms]))
    summary = run.score.summary(policy)
    assert (summary["minutes_over_redline"], summary["failure"], alarms.raised) == (0, None, [])
    return summary, run.simulation


def test_it_stops_spare_fixed_fans_and_can_still_lose_a_unit():
    summary, simulation = played("hall:24x6+staging", 6)
    assert 2 <= simulation.setpoints[Kind.RUN].sum() <= 4
    assert summary["max_inlet_after_loss_c"] < 32


@pytest.mark.parametrize("policy", ["mpc", "trim-respond"])
def test_the_water_is_warmed_while_every_unit_holds_its_air(policy):
    _, simulation = played("hall:12x3+water-reset", 5, policy)
    assert simulation.state.water_c > 11
    assert (simulation.state.supply_c < simulation.setpoints[Kind.TEMPERATURE] + 0.5).all()


@pytest.mark.parametrize("policy", ["mpc", "trim-respond"])
def test_shared_setpoints_are_steered(policy):
    summary, simulation = played("hall:12x3+floor-pressure+team", 4, policy)
    assert simulation.setpoints[Kind.PRESSURE].max() < 16
    assert simulation.setpoints[Kind.TEMPERATURE].min() > 20
    assert summary["min_pressure_pa"] > 9.9


def test_a_rotation_raises_no_alarm_and_leaves_the_saving():
    summary, simulation = played("hall:24x5+rotation", 10)
    assert summary["most_starts_a_day"] == 1
    assert simulation.state.inlet_c.max() > 25.5


def test_the_floor_keeps_its_pressure_through_stops_and_a_rotation():
    summary, simulation = played("hall:18x6+colocation", 8)
    assert summary["most_starts_a_day"] == 1 and not simulation.setpoints[Kind.RUN].all()
    assert summary["min_pressure_pa"] > 9.9


def test_the_water_is_not_warmed_so_far_that_the_pumps_take_the_gain():
    _, simulation = played("hall:12x3+water-reset+server-fans", 5)
    assert simulation.state.water_c > 11 and simulation.state.valve_pct.mean() < 60

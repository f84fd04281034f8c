"""mpc on each lever, through the guard, judged by the hall's true values."""

import numpy as np
import pytest

from coolward.daemon.events import Observer, Writing
from coolward.plugins import Kind, PlantLayout, PlantState
from support.lever_runs import played


class Undone(Observer):
    """Counts the writes that take back one of the last two minutes."""

    def __init__(self):
        self.count, self._last = 0, {}

    def notice(self, event):
        if isinstance(event, Writing):
            before, self._last[event.crac, event.kind] = self._last.get((event.crac, event.kind)), event
            self.count += bool(before and event.at - before.at <= 120 and event.new == before.old)


def test_it_stops_spare_fixed_fans_and_can_still_lose_a_unit():
    summary, simulation = played("hall:24x6+staging", 8, observers=[undone := Undone()])
    assert 2 <= simulation.setpoints[Kind.RUN].sum() <= 4
    assert summary["max_inlet_after_loss_c"] < 32
    assert undone.count < 5  # a resting unit's air is not moved to and fro


class Ends:
    """Each end of the hall has the air of its own unit alone, which only that unit's stop would show."""

    layout = PlantLayout(
        5, 1, [5.0] * 7, [8.0] * 7, 27, (15, 24), (100, 100), fan_kw=6, airflow_m3s=4, switchable=tuple(range(5))
    )
    reach = np.array([[1, 0, 0, 0, 0], *5 * [[0, 1, 1, 1, 0]], [0, 0, 0, 0, 1]]) + 0.01

    def __init__(self):
        self.inlet_c, self.ran = np.full(7, 20.0), np.ones(5, bool)

    def step(self, supply_c, fan_pct, rack_kw, seconds, on=True):
        air, self.ran = self.reach * on, self.ran & on
        settled_c = air @ supply_c / air.sum(axis=1) + 0.2 * rack_kw * self.reach.sum(axis=1) / air.sum(axis=1)
        self.inlet_c += (settled_c - self.inlet_c) * -np.expm1(-seconds / 100)
        running = np.ones(5) * on
        return_c = supply_c + rack_kw.sum() / (4.8 * running.sum())
        return PlantState(self.inlet_c[:, None], supply_c, return_c, rack_kw.sum() / 4 + 6 * running.sum())


def test_with_no_lesson_it_finds_out_whom_each_unit_serves_and_stops_none_that_a_rack_lives_on():
    played("ends", 8, plant=(plant := Ends()))
    assert plant.ran[[0, 4]].all()


@pytest.mark.parametrize("policy", ["mpc", "trim-respond"])
def test_the_water_is_warmed_while_every_unit_holds_its_air(policy):
    _, simulation = played("hall:12x3+water-reset", 5, policy)
    assert simulation.state.water_c > 11
    assert simulation.state.valve_pct.max() < 95  # a unit misses its setpoint only with its valve wide open


@pytest.mark.parametrize("policy", ["mpc", "trim-respond"])
def test_shared_setpoints_are_steered(policy):
    summary, simulation = played("hall:12x3+floor-pressure+team", 4, policy)
    assert simulation.setpoints[Kind.PRESSURE].max() < 16
    assert simulation.setpoints[Kind.TEMPERATURE].min() > 20
    assert summary["min_pressure_pa"] > 9.9


@pytest.mark.slow
def test_a_rotation_raises_no_alarm_and_leaves_the_saving():
    summary, simulation = played("hall:24x5+rotation", 10)
    assert summary["most_starts_a_day"] == 1
    assert simulation.state.inlet_c.max() > 25.5


def test_the_floor_keeps_its_pressure_through_stops_and_a_rotation():
    summary, simulation = played("hall:18x6+colocation", 8)
    assert summary["most_starts_a_day"] == 1 and not simulation.setpoints[Kind.RUN].all()
    assert summary["min_pressure_pa"] > 9.9


@pytest.mark.slow
def test_the_water_is_not_warmed_so_far_that_the_pumps_take_the_gain():
    _, simulation = played("hall:12x3+water-reset+server-fans", 5)
    assert simulation.state.water_c > 11 and simulation.state.valve_pct.mean() < 60

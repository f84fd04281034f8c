"""The levers of a plant, from its layout to the daemon and back."""

import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.events import Alarmed, Observer
from coolward.plugins import CoolwardError, Kind, PlantLayout, PlantState, Signal
from coolward.plugins.plant import Steady
from coolward.sim.checked_plant import CheckedPlant
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import Simulation, site_of, wiring_of
from coolward.sim.simulation.run import Run
from coolward.sim.workload import open_trace, open_workload
from support.rooms import MyRoom
from support.site_files import SHARED_HALL


class Outside:
    """It has only a `step`, which insists on its levers."""

    def __init__(self):
        self.layout = PlantLayout(
            4, 1, [5.0] * 8, [8.0] * 8, 27, (16, 26), (30, 100), water_range_c=(6, 14), switchable=[2, 3]
        )
        self.water_c, self.inlet_c = 6.0, np.full((8, 1), 20.0)

    def step(self, supply_c, fan_pct, rack_kw, seconds, *, water_c, on):
        kept, rise_k = np.exp(-seconds / 120), 15 * rack_kw.sum() / (fan_pct @ on)
        self.water_c = water_c + (self.water_c - water_c) * kept
        self.inlet_c = (1 - kept) * (supply_c[on].mean() + rise_k) + kept * self.inlet_c
        cooling_kw = 40 - self.water_c + 3 * on.sum()
        valve_pct = 300 / (supply_c + 2 - self.water_c).clip(3) * on
        return PlantState(self.inlet_c, supply_c, supply_c + 10, cooling_kw, water_c=self.water_c, valve_pct=valve_pct)


def simulate(plant):
    clock, layout = VirtualClock(), plant.layout
    return Simulation(plant, site_of(layout, "room"), open_workload(None, layout, 0), clock, 0), clock


def play(plant, hours, policy, observers=()):
    run = Run(plant, site_of(plant.layout, "room"), open_trace(None), 0, hours * 3600)
    asyncio.run(run.play(run.installation(PolicyChoice(policy, {})), observers))
    return run


def test_an_outside_plant_has_its_water_reset_and_shows_its_valves():
    run = play(CheckedPlant(Outside(), "outside"), 2, "trim-respond")
    assert run.simulation.state.water_c > 8
    names = {each.name for each in wiring_of(run.simulation).inputs}
    assert {"water supply", "water supply setpoint", "crac1 valve", "crac3 run setpoint"} <= names
    assert "crac1 run setpoint" not in names


def test_a_plant_whose_steady_lacks_the_levers_is_settled_by_stepping():
    class Older(Outside):
        def steady(self, supply_c, fan_pct, rack_kw):
            raise AssertionError

    plant = CheckedPlant(Older(), "older")
    assert not isinstance(plant, Steady)
    simulation, _ = simulate(plant)
    others = {Kind.WATER: np.array([12.0]), Kind.RUN: np.array([1, 1, 0, 1])}
    assert simulation.steady(*simulation.fallbacks, simulation.rack_kw, others).cooling_kw == pytest.approx(37)
    assert simulation.steady(*simulation.fallbacks, simulation.rack_kw).cooling_kw == pytest.approx(46)


def test_a_step_that_lacks_a_lever_of_its_layout_is_named():
    plant = MyRoom(0)
    plant.layout = replace(plant.layout, switchable=[0])
    with pytest.raises(CoolwardError, match="calls for `on=` in `step`"):
        CheckedPlant(plant, "mine")


def test_a_unit_stops_at_once_starts_late_and_has_its_starts_counted():
    simulation, clock = simulate(Hall(0, "20x4+staging"))

    def running_after(seconds):
        clock.elapsed_s += seconds
        return simulation.read()[simulation.index(Signal.RUNNING, 1)]

    for rest_h in (1, 24, 1, 1):
        simulation.write(1, Kind.RUN, 0)
        assert running_after(10) == 0
        simulation.write(1, Kind.RUN, 1)
        assert [running_after(40), running_after(10), running_after(rest_h * 3600)] == [0, 1, 1]
    assert simulation.most_starts_a_day == 2


def test_the_bms_starts_one_unit_before_it_stops_another_and_the_daemon_takes_it_calmly():
    counts, alarms, ran = [], [], np.zeros(4)

    class Watch(Observer):
        def notice(self, event):
            if isinstance(event, Alarmed):
                alarms.append(event.alarm.code)

    hall = Hall(0, "20x4+rotation+team+floor-pressure")
    step = hall.step

    def counted(*given, on, **levers):
        counts.append(on.sum())
        ran[on] += 1
        return step(*given, on=on, **levers)

    hall.step = counted
    run = play(hall, 3, "trim-respond", [Watch()])
    assert set(counts) == {3, 4} and ran.min() > 0 and not alarms
    assert len(set(run.simulation.setpoints[Kind.TEMPERATURE])) == 1
    # The floor dips as the BMS stops a unit, until the loop has sped the others up.
    assert 5 < run.score.summary("")["min_pressure_pa"] < run.simulation.state.pressure_pa[0] - 1 < 18


def test_the_score_has_the_hottest_inlet_after_any_loss():
    hall = Hall(0, "20x4+staging")
    run = play(hall, 0.1, "fixed")
    given = *run.simulation.fallbacks, run.simulation.rack_kw
    worst_c = max(hall.steady(*given, on=np.arange(4) != unit).inlet_c.max() for unit in range(4))
    assert run.score.summary("")["max_inlet_after_loss_c"] == pytest.approx(worst_c, abs=0.2)
    assert worst_c > hall.steady(*given).inlet_c.max() + 0.4


def test_a_site_with_every_lever_is_mirrored(tmp_path, capsys):
    (site := tmp_path / "site.yaml").write_text(SHARED_HALL)
    flags = ["run", "--driver", "sim", "-c", str(site), "--policy", "trim-respond", "--hours", "1", "--json"]
    assert main(flags) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["min_pressure_pa"] < 20 and result["max_inlet_after_loss_c"] and not result["minutes_over_redline"]
    assert main([*flags, "--room", "hall:1x1"]) == 1

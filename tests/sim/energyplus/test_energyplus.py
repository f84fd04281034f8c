import gc
import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.plugins import CoolwardError, Registry, extras
from coolward.sim.energyplus.room import EnergyPlusRoom
from coolward.sim.rooms import open_room
from coolward.sim.simulation.score import objective_kwh
from coolward.sim.workload import open_workload
from support.plants import played

pytest.importorskip("pyenergyplus")


def hold(room, supply_c, fan_pct, minutes, rack_kw=None, **levers):
    units = np.ones(room.layout.cracs)
    rack_kw = 0.8 * np.array(room.layout.peak_kw) if rack_kw is None else rack_kw
    given = supply_c * units, fan_pct * units, rack_kw
    return room.step(*given, 60 * minutes, **levers), given


@pytest.mark.parametrize("week", ["hot", "cold"])
def test_the_tower_gives_off_all_the_electricity_that_goes_in(week):
    room, went_in_kw, came_out_kw = EnergyPlusRoom(1, f"{week}+20x3"), [], []
    hold(room, 18, 100, 30)
    for supply_c, fan_pct in (16, 30), (26, 60), (20, 45), (18, 100):
        for _ in range(90):
            state, (*_, rack_kw) = hold(room, supply_c, fan_pct, 1)
            plant = room.outcome
            went_in_kw.append(rack_kw.sum() + state.server_fan_kw.sum() + plant.cooling_kw - plant.tower_kw)
            came_out_kw.append(plant.rejected_kw)
        assert came_out_kw[-1] == pytest.approx(went_in_kw[-1], rel=0.015)
        assert plant.supply_c == pytest.approx(state.supply_c, abs=0.02)
        assert plant.return_c == pytest.approx(state.return_c, abs=0.5)
    assert sum(came_out_kw) == pytest.approx(sum(went_in_kw), rel=0.01)


def test_the_weather_counts_and_warmer_air_does_not():
    def settled(week, supply_c):
        room = EnergyPlusRoom(0, f"{week}+20x3")
        state, given = hold(room, supply_c, 70, 120)
        assert room.steady(*given).cooling_kw == pytest.approx(state.cooling_kw, rel=0.02)
        return state

    hot, cold, warmed = settled("hot", 18), settled("cold", 18), settled("cold", 24)
    assert hot.outdoor_c > 15 and cold.outdoor_c < 0
    assert hot.cooling_kw > 1.05 * cold.cooling_kw
    assert warmed.cooling_kw == pytest.approx(cold.cooling_kw, rel=0.02)


def test_warmer_water_saves_as_far_as_the_chillers_curves_go_and_then_costs():
    rooms = [EnergyPlusRoom(1, "hot+12x2+water-reset") for _ in range(3)]
    cold, warm, warmest = (hold(room, 20, 60, 60, water_c=c)[0] for room, c in zip(rooms, (7, 10, 15), strict=True))
    assert [cold.water_c, warm.water_c, warmest.water_c] == pytest.approx([7, 10, 15], abs=0.05)
    assert 0.85 < rooms[1].outcome.chiller_kw / rooms[0].outcome.chiller_kw < 0.95
    assert warm.cooling_kw < warmest.cooling_kw < cold.cooling_kw and warmest.valve_pct.min() > 2 * cold.valve_pct.max()


@pytest.mark.parametrize(("week", "free"), [("cold", True), ("hot", False)])
def test_the_economiser_stands_in_for_the_chiller_in_the_cold(week, free):
    room = EnergyPlusRoom(1, f"{week}+12x2+water-reset+economiser")
    state, given = hold(room, 20, 60, 120, water_c=10)
    plant = room.outcome
    assert (plant.chiller_kw < 0.1) == free and state.water_c == pytest.approx(10, abs=0.6)
    went_in_kw = given[2].sum() + state.server_fan_kw.sum() + plant.cooling_kw - plant.tower_kw
    assert plant.rejected_kw == pytest.approx(went_in_kw, rel=0.015)
    assert room.steady(*given, water_c=10).cooling_kw == pytest.approx(state.cooling_kw, rel=0.02)


def test_an_economiser_that_is_off_passes_no_heat():
    plain, idle = (hold(EnergyPlusRoom(1, f"hot+12x2{more}"), 16, 100, 30)[0] for more in ("", "+economiser"))
    assert idle.cooling_kw == pytest.approx(plain.cooling_kw, rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hot", "mild+economiser", "cold+economiser"])
def test_the_oracle_finds_the_cheapest_water(name):
    def kwh(water_range_c):
        room = EnergyPlusRoom(2, f"{name}+12x2+water-reset")
        if water_range_c:
            room.layout = replace(room.layout, water_range_c=water_range_c)
        return objective_kwh(played(room, "oracle", 6, "synthetic", warm_up_hours=3))

    held_kwh = [kwh((water_c, water_c)) for water_c in (7, 10, 12.5, 15)]
    assert kwh(None) < 1.01 * min(held_kwh)


def test_failed_units_leave_it_running():
    room = EnergyPlusRoom(0, "20x3")
    before, _ = hold(room, 18, 100, 30)
    room.break_units(np.array([True, False, False]), np.array([False, True, True]))
    assert hold(room, 18, 100, 10)[0].cooling_kw < 0.7 * before.cooling_kw
    room.break_units(*np.zeros((2, 3), bool))
    assert hold(room, 18, 100, 90)[0].cooling_kw == pytest.approx(before.cooling_kw, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hot+12x2", "cold+12x2+tight"])
def test_the_oracle_beats_every_setting_that_energyplus_itself_is_run_at(tmp_path, name):
    (load := tmp_path / "load.csv").write_text("cpu_pct\n75\n")
    rack_kw = open_workload(load, EnergyPlusRoom(2, name).layout, 1).rack_kw(0)
    found_kw = []
    for supply_c, fan_pct in itertools.product((16, 17, 19, 22), range(30, 101, 5)):
        room = EnergyPlusRoom(2, name)
        hold(room, supply_c, fan_pct, 210, rack_kw)
        states = [hold(room, supply_c, fan_pct, 5, rack_kw)[0] for _ in range(12)]
        found_kw += [np.mean([state.objective_kw for state in states])] * bool(states[-1].inlet_c.max() <= 26.5)
    result = played(EnergyPlusRoom(2, name), "oracle", 1, load, warm_up_hours=3)
    assert 0.9 * min(found_kw) < objective_kwh(result) < 1.01 * min(found_kw)


def test_a_dry_run_sees_the_weather_and_leaves_no_thread(capsys):
    assert main(["run", "--driver", "sim", "--room", "energyplus:cold+9x2+field", "--hours", "0.5"]) == 0
    assert "cooling energy" in capsys.readouterr().out
    gc.collect()
    assert "energyplus" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(
    ("name", "message"), [("warm", "hot"), ("hot+cold", "one week"), ("half-water", "cannot have"), ("4x", "RACKSx")]
)
def test_a_slip_in_its_name(name, message):
    with pytest.raises(CoolwardError, match=message):
        open_room(f"energyplus:{name}", 0, Registry())


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(CoolwardError, match=r"pip install '\.\[energyplus\]'"):
        open_room("energyplus", 0, Registry())

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coolward.plugins import CoolwardError
from coolward.plugins.physics import AIR_KJ_PER_M3K, cooling_power_kw, dew_point_c
from coolward.plugins.plant import Breakable, Steady
from coolward.sim.hall import moisture
from coolward.sim.hall.room import Hall


def inputs(hall, supply_c=18, fan_pct=100, load=1.0):
    idle_kw, peak_kw = np.array(hall.layout.idle_kw), np.array(hall.layout.peak_kw)
    units = hall.layout.cracs
    return np.full(units, supply_c, float), np.full(units, fan_pct, float), idle_kw + load * (peak_kw - idle_kw)


def heat_kw(hall, state, fan_pct):
    return AIR_KJ_PER_M3K * hall.layout.airflow_m3s * fan_pct / 100 * (state.return_c - state.supply_c)


@pytest.mark.parametrize("name", ["1x1", "8x2", "20x4", "56x4", "200x12", "200x2", "2000x100", "40x4+mixed"])
def test_any_hall_is_safe_at_18_and_full_fan(name):
    for seed in range(2 if name == "2000x100" else 15):
        hall = Hall(seed, name)
        assert hall.steady(*inputs(hall)).inlet_c.max() < hall.layout.redline_c - 1


@pytest.mark.parametrize("name", ["8x2+tight", "40x4+tight", "200x12+tight"])
def test_a_tight_hall_has_a_kelvin_to_spare(name):
    hall = Hall(3, name)
    assert hall.steady(*inputs(hall)).inlet_c.max() == pytest.approx(26, abs=0.2)


def test_the_seed_decides_the_hall():
    first, again, other = (Hall(seed, "56x4") for seed in (1, 1, 2))
    inlet_c = first.steady(*inputs(first)).inlet_c
    assert inlet_c.size == 168
    assert isinstance(first, Steady) and isinstance(first, Breakable)
    assert np.array_equal(inlet_c, again.steady(*inputs(first)).inlet_c)
    assert not np.allclose(inlet_c, other.steady(*inputs(first)).inlet_c)
    assert len(set(np.bincount(first.layout.rows))) > 1


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.sampled_from(["8x2", "60x8", "60x8+return", "60x8+mixed"]))
def test_the_units_take_all_the_heat_and_none_gives_any(seed, name):
    hall, rng = Hall(seed, name), np.random.default_rng(seed)
    units = hall.layout.cracs
    fan_pct = rng.uniform(30, 100, units)
    fan_pct[list(hall.layout.fixed_fans)] = 100
    rack_kw = rng.uniform(0, hall.layout.peak_kw)
    taken_kw = heat_kw(hall, hall.steady(rng.uniform(10, 40, units), fan_pct, rack_kw), fan_pct)
    assert taken_kw.sum() == pytest.approx(rack_kw.sum(), rel=1e-6)
    assert taken_kw.min() >= 0


def test_heat_stored_on_the_way_up_comes_back_on_the_way_down():
    hall = Hall(0, "20x4")
    _, fan_pct, rack_kw = inputs(hall)
    stored_kj = []
    for supply_c in (24, 18):
        taken_kw = [heat_kw(hall, hall.step(*inputs(hall, supply_c), 5), fan_pct).sum() for _ in range(1000)]
        stored_kj.append(5 * (rack_kw.sum() - np.array(taken_kw)).sum())
    assert stored_kj[0] > 10_000
    assert stored_kj[1] == pytest.approx(-stored_kj[0], rel=1e-3)


@pytest.mark.parametrize("name", ["20x4", "40x4+mixed", "40x4+return"])
@pytest.mark.parametrize("seconds", [10, 600, 1e9])
def test_steps_of_any_length_settle_where_steady_says(name, seconds):
    hall = Hall(5, name)
    wanted = inputs(hall, 25, 55, 0.5)
    for _ in range(max(int(14_400 / seconds), 1)):
        state = hall.step(*wanted, seconds)
    settled = hall.steady(*wanted)
    for field in ("inlet_c", "supply_c", "return_c", "cooling_kw", "inlet_humidity_pct"):
        assert getattr(state, field) == pytest.approx(getattr(settled, field), abs=0.02)


def test_inlets_lag_by_minutes_and_steady_moves_nothing():
    hall = Hall(0, "20x4")
    before_c = hall.step(*inputs(hall), 10).inlet_c
    hall.steady(*inputs(hall, 27, 30))
    assert hall.step(*inputs(hall), 10).inlet_c == pytest.approx(before_c)
    assert (hall.step(*inputs(hall, 20), 30).inlet_c - before_c).max() < 0.3
    assert (hall.step(*inputs(hall, 20), 900).inlet_c - before_c).min() > 1.6


def test_each_unit_has_racks_that_it_reaches_far_more_than_others():
    hall = Hall(0, "200x12")
    supply_c, fan_pct, rack_kw = inputs(hall, 20, 80)
    base_c = hall.steady(supply_c, fan_pct, rack_kw).inlet_c
    for nudge_k in np.eye(12):
        moved_k = hall.steady(supply_c + nudge_k, fan_pct, rack_kw).inlet_c - base_c
        assert 0 < 5 * moved_k.min() < moved_k.max() <= 1


def test_a_unit_out_of_capacity_misses_its_setpoint():
    hall = Hall(0, "20x4")
    supply_c, fan_pct, rack_kw = inputs(hall)
    assert hall.steady(supply_c, fan_pct, rack_kw).supply_c == pytest.approx(18)
    assert hall.steady(supply_c, fan_pct, 3 * rack_kw).supply_c.min() > 19


def test_return_control_holds_the_return_air_whatever_the_load():
    hall = Hall(0, "40x4+return")
    light, heavy = (hall.steady(*inputs(hall, 28, 80, load)) for load in (0, 1))
    assert np.concatenate([light.return_c, heavy.return_c]) == pytest.approx(28, abs=1)
    assert (light.supply_c - heavy.supply_c).min() > 1.5


def test_fixed_fans_ignore_their_setpoint():
    hall = Hall(0, "40x4+fixed")
    assert np.array_equal(hall.steady(*inputs(hall, 20, 30)).inlet_c, hall.steady(*inputs(hall, 20, 100)).inlet_c)
    layout = Hall(0, "40x4+mixed").layout
    assert len(layout.on_return) == len(layout.fixed_fans) == 1


def test_broken_units_warm_the_hall_and_draw_only_their_fans():
    hall, first, none = Hall(0, "20x4"), np.arange(4) == 0, np.zeros(4, bool)
    sound = hall.steady(*inputs(hall))
    for stopped, uncooled, power_kw in ((first, none, 0), (none, first, hall.layout.fan_kw)):
        hall.break_units(stopped, uncooled)
        state = hall.steady(*inputs(hall))
        assert state.cooling_kw[0] == pytest.approx(power_kw)
        assert state.supply_c[0] == pytest.approx(state.return_c[0])
        assert state.inlet_c.max() > sound.inlet_c.max() + 0.5
    hall.break_units(none, none)
    assert hall.steady(*inputs(hall)).inlet_c == pytest.approx(sound.inlet_c)


@pytest.mark.parametrize("stopped", [True, False])
def test_with_no_cooling_the_hall_runs_away_at_a_few_kelvins_a_minute(stopped):
    hall = Hall(0, "20x4")
    before_c = hall.step(*inputs(hall), 10).inlet_c.mean()
    hall.break_units(np.full(4, stopped), np.full(4, not stopped))
    assert 10 < hall.step(*inputs(hall), 600).inlet_c.mean() - before_c < 40
    assert 90 < hall.steady(*inputs(hall)).inlet_c.max() < 120


def test_warm_return_air_starts_no_humidifier():
    hall = Hall(0, "56x4")
    for supply_c, fan_pct in ((18, 100), (26, 40)):
        settings = inputs(hall, supply_c, fan_pct)
        state = hall.steady(*settings)
        dry_kw = cooling_power_kw(heat_kw(hall, state, fan_pct), state.supply_c, settings[1], hall.layout.fan_kw)
        assert 1 < state.cooling_kw.sum() / dry_kw.sum() < 1.015
        assert dew_point_c(state.inlet_c, state.inlet_humidity_pct) == pytest.approx(9.5, abs=0.5)
    assert state.return_c.min() > 35


def test_humidity_follows_its_setpoints_and_fighting_costs_energy():
    hall = Hall(0, "56x4")
    usual, damp, soaked, fighting = (
        hall.steady(*inputs(hall), humidity_pct=np.array(pct))
        for pct in ([45] * 4, [55] * 4, [100] * 4, [30, 60, 30, 60])
    )
    assert (damp.inlet_humidity_pct - usual.inlet_humidity_pct).min() > 7
    assert dew_point_c(soaked.return_c, soaked.return_humidity_pct).max() < 14.05
    assert fighting.cooling_kw.sum() > 1.1 * usual.cooling_kw.sum()


def test_the_water_that_the_air_gains_is_what_came_in_less_what_left():
    hall = moisture.Moisture(racks=20, outside_dew_c=3)
    treated_kg_s, targets = np.array([0.5, 0.8]), moisture.target_kg_kg(np.array([40.0, 60.0]))
    water, net_kg = 0.004, 0
    for _ in range(3000):
        net_kg += 0.1 * (treated_kg_s @ (targets - water) + hall.outside_kg_s * (hall.outside_kg_kg - water))
        water = hall.after(water, treated_kg_s, targets, 0.1)
    assert (water - 0.004) * hall.air_kg == pytest.approx(net_kg, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("200", "RACKSxCRACS"),
        ("-5x2", "RACKSxCRACS"),
        ("0x4", "1 to 10000 racks"),
        ("99999999x4", "1 to 10000 racks"),
        ("12x200", "hall:200x12"),
        ("20x4+tigt", "Did you mean tight"),
    ],
)
def test_a_bad_name_says_what_to_write(name, message):
    with pytest.raises(CoolwardError, match=message):
        Hall(0, name)

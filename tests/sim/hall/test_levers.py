"""Water that moves, units that stop, and fans that hold a pressure."""

import numpy as np
import pytest

from coolward.plugins import CoolwardError
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of


def inputs(hall, supply_c=21, fan_pct=70):
    ones = np.ones(hall.layout.cracs)
    return supply_c * ones, fan_pct * ones, np.array(hall.layout.peak_kw)


def run(hall, minutes, **levers):
    return [hall.step(*inputs(hall), 60, **levers) for _ in range(minutes)]


def test_warmer_water_opens_the_valves_and_saves_more_in_some_halls_than_in_others():
    savings = []
    for seed in range(12):
        hall = Hall(seed, "20x4+water-reset")
        cold, warm = (hall.steady(*inputs(hall), water_c=water_c) for water_c in (7, 12))
        assert warm.inlet_c == pytest.approx(cold.inlet_c) and (warm.valve_pct > cold.valve_pct).all()
        savings.append((1 - warm.cooling_kw / cold.cooling_kw) / 5)
    assert min(savings) < 0.01 and 0.015 < max(savings) < 0.041


def test_water_that_is_too_warm_fills_the_valves_and_warms_the_air():
    hall = Hall(0, "20x4+water-reset")
    state = hall.steady(*inputs(hall, 16), water_c=15)
    assert state.valve_pct == pytest.approx(100, abs=1) and state.supply_c.min() > 17


def test_the_loop_stores_heat_on_its_way_to_a_new_setpoint():
    hall = Hall(0, "20x4+water-reset")
    run(hall, 60)
    states, settled = run(hall, 60, water_c=8), hall.steady(*inputs(hall), water_c=8)
    assert 7.1 < states[0].water_c < 7.5 and states[0].cooling_kw < 0.97 * settled.cooling_kw
    assert (states[-1].water_c, states[-1].cooling_kw) == pytest.approx((8, settled.cooling_kw), rel=1e-3)


def test_cold_water_rides_through_a_chiller_trip_for_longer():
    minutes = []
    for water_c in (7, 14):
        hall = Hall(0, "20x4+water-reset")
        hall.step(*inputs(hall), 1e5, water_c=water_c)
        hall.trip_chiller(True)
        minutes.append(sum(state.inlet_c.max() < 32 for state in run(hall, 30, water_c=water_c)))
        hall.trip_chiller(False)
        assert run(hall, 300, water_c=water_c)[-1].water_c == pytest.approx(water_c, abs=0.01)
    assert 30 > minutes[0] >= minutes[1] + 3


def test_a_stopped_unit_draws_nothing_and_the_others_take_its_heat():
    hall = Hall(0, "40x6+staging")
    every, fewer = hall.steady(*inputs(hall)), hall.steady(*inputs(hall), on=np.arange(6) != 2)
    assert fewer.cooling_kw[2] == 0 and fewer.fan_pct.tolist() == [100, 100, 0, 100, 100, 100]
    assert fewer.cooling_kw.sum() < every.cooling_kw.sum() and fewer.inlet_c.max() > every.inlet_c.max()


def test_the_loop_holds_its_pressure_whatever_the_fans_are_told_and_makes_up_for_a_stopped_unit():
    hall = Hall(0, "40x6+floor-pressure")
    usual, low = hall.steady(*inputs(hall, fan_pct=30)), hall.steady(*inputs(hall), pressure_pa=np.array([10.0]))
    assert (usual.pressure_pa[0], low.pressure_pa[0]) == pytest.approx((20, 10))
    assert 0.64 < low.fan_pct[0] / usual.fan_pct[0] < 0.705  # a little under the square root: the cracks leak too
    run(hall, 1, pressure_pa=np.array([10.0]))
    first, *_, last = run(hall, 20, pressure_pa=np.array([10.0]), on=np.arange(6) > 0)
    assert first.pressure_pa[0] < 9.9 and last.pressure_pa[0] == pytest.approx(10)
    assert last.fan_pct[1] == pytest.approx(1.2 * low.fan_pct[1])


def test_a_colocation_hall_has_every_lever():
    site = site_of(Hall(0, "60x12+colocation").layout, "colo")
    (floor,) = site.groups
    assert (len(floor.units), floor.min_running, floor.units) == (8, 6, site.water.units)
    assert [(crac.cooling, crac.fan) for crac in site.cracs if hasattr(crac, "run")] == [("dx", None)] * 4
    assert [each.name for each in site.watched] == ["cdu"] and {rack.liquid_pct for rack in site.racks} == {0, 70}


@pytest.mark.parametrize("name", ["20x4+fixed+floor-pressure", "20x4+return+team", "20x1+rotation"])
def test_suffixes_that_cannot_go_together_are_explained(name):
    with pytest.raises(CoolwardError, match=f"{name.rpartition('+')[2]} needs"):
        Hall(0, name)


def test_a_tight_hall_is_sized_on_its_own_fallbacks():
    hall = Hall(0, "30x6+tight+floor-pressure+rotation")
    assert hall.steady(*inputs(hall, 18), on=hall.floor.on_duty).inlet_c.max() == pytest.approx(26, abs=0.3)

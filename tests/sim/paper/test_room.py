import numpy as np
import pytest

from coolward.plugins import Registry
from coolward.plugins.model_file import check_fits, load_model
from coolward.sim.paper.build import PLANT_ROWS, POLICY_ROWS, fit_surrogate
from coolward.sim.paper.cases import Cases
from coolward.sim.paper.room import CAPACITY_KW, LAYOUT, MODEL_PATH, SURROGATE_PATH, PaperRoom
from coolward.sim.paper.surrogate import INLETS, KW_PER_K_PCT, Surrogate
from coolward.sim.simulation import site_of
from support.toy_room import rms

ALL = np.ones(4)
LOAD_KW = np.full(20, 7.1)


@pytest.fixture
def room():
    return PaperRoom(0)


@pytest.fixture(scope="module")
def cases():
    return Cases.read()


def anywhere(count):
    rng = np.random.default_rng(0)
    return [(rng.uniform(18, 30, 4), rng.uniform(20, 100, 4), rng.uniform(6, 10, 20)) for _ in range(count)]


def test_the_room_and_the_policies_model_match_cases_that_each_never_saw(room, cases):
    test = cases.take(POLICY_ROWS)
    states = map(room.steady, test.supply_c, test.fan_pct, test.rack_kw)
    error_k = np.array([state.inlet_c.ravel() for state in states]) - test.inlet_c
    assert rms(error_k[test.design == "paper"]) < 1.01
    assert rms(error_k[test.design == "operating"]) < 0.7

    model, test = load_model(MODEL_PATH, Registry()), cases.take(PLANT_ROWS)
    check_fits(model, site_of(LAYOUT, "paper"))
    assert rms(model.predict(test.samples.conditions).inlet_c - test.inlet_c) < 0.75


def test_heat_is_conserved_and_no_unit_heats_or_passes_its_capacity(room):
    heats_kw = []
    for supply_c, fan_pct, rack_kw in anywhere(500):
        state = room.steady(supply_c, fan_pct, rack_kw)
        heats_kw.append(KW_PER_K_PCT * fan_pct * (state.return_c - state.supply_c))
        assert heats_kw[-1].sum() == pytest.approx(rack_kw.sum())
        assert state.inlet_c.min() > state.supply_c.min()
    assert (np.min(heats_kw), np.max(heats_kw)) == pytest.approx((0, CAPACITY_KW), abs=1e-3)


def test_warmer_supply_never_cools_a_rack(room):
    for supply_c, fan_pct, rack_kw in anywhere(150):
        before_c = room.steady(supply_c, fan_pct, rack_kw).inlet_c
        for warming_k in 0.5 * np.eye(4):
            assert (room.steady(supply_c + warming_k, fan_pct, rack_kw).inlet_c > before_c - 1e-5).all()


@pytest.mark.parametrize("rack_kw", [6, 7.1, 8, 10])
def test_even_fans_have_no_dip_and_no_steps(room, rack_kw):
    speeds = np.arange(20, 90, 0.25)
    hottest_c = [room.steady(22 * ALL, speed * ALL, np.full(20, rack_kw)).inlet_c.max() for speed in speeds]
    assert np.diff(hottest_c).max() < 0.005
    assert np.abs(np.diff(hottest_c, 2)).max() < 0.05


def test_no_slow_setting_beats_the_cfd_s_best_speed(room):
    def cost_kw(fan_pct):
        supply_c = 22 + 31.5 - room.steady(22 * ALL, fan_pct, LOAD_KW).inlet_c.max()
        return room.steady(supply_c * ALL, fan_pct, LOAD_KW).cooling_kw.sum()

    assert min(map(cost_kw, np.random.default_rng(0).uniform(20, 50, (500, 4)))) > cost_kw(58 * ALL)


def test_it_lags_by_minutes_whatever_the_step(room):
    start_c, end_c = (
        room.steady(*setting, LOAD_KW).inlet_c for setting in ((18 * ALL, 100 * ALL), (20 * ALL, 100 * ALL))
    )
    way = [(room.step(20 * ALL, 100 * ALL, LOAD_KW, 10).inlet_c - start_c).mean() / 2 for _ in range(180)]
    assert way[0] < 0.02 < 0.5 < way[29] < 0.8 < 0.99 < way[-1] < 1
    at_once_c = PaperRoom(0).step(20 * ALL, 100 * ALL, LOAD_KW, 300).inlet_c
    assert (at_once_c - start_c).mean() / 2 == pytest.approx(way[29], abs=0.03)
    assert PaperRoom(0).step(20 * ALL, 100 * ALL, LOAD_KW, np.inf).inlet_c == pytest.approx(end_c)


@pytest.mark.parametrize("unit", range(4))
def test_a_stopped_unit_draws_nothing_and_errs_on_the_hot_side(room, unit):
    openfoam_c = 29.6  # the hottest inlet of this case, which lies outside the data
    room.break_units(np.arange(4) == unit, ALL < 0)
    after = room.steady(22 * ALL, 70 * ALL, LOAD_KW)
    assert -0.5 < after.inlet_c.max() - openfoam_c < 4
    assert after.cooling_kw[unit] == 0


@pytest.mark.parametrize("stopped", [False, True])
def test_with_no_cooling_it_keeps_warming_and_then_recovers(room, stopped):
    before_c = room.step(18 * ALL, 100 * ALL, LOAD_KW, 10).inlet_c
    room.break_units(np.full(4, stopped), ALL > 0)
    climb_k = np.diff([room.step(18 * ALL, 100 * ALL, LOAD_KW, 60).inlet_c.mean() for _ in range(10)])
    assert 0.2 < climb_k.min() <= climb_k.max() < 5
    room.break_units(ALL < 0, ALL < 0)
    assert room.step(18 * ALL, 100 * ALL, LOAD_KW, 7200).inlet_c == pytest.approx(before_c, abs=0.01)


def test_a_mirror_image_is_as_real_as_its_case(cases):
    """A wrong order of units or racks would give the images errors of kelvins under a model of the originals."""
    images = cases.mirrored()
    inputs = np.hstack([images.supply_c, images.fan_pct, images.rack_kw, np.ones((len(images.design), 1))])
    slopes = np.linalg.lstsq(inputs[::4], images.inlet_c[::4])[0]
    errors_k = [rms(inputs[image::4] @ slopes - images.inlet_c[image::4]) for image in range(4)]
    assert max(errors_k) < 1.1 * errors_k[0]


@pytest.mark.slow
def test_the_shipped_surrogate_can_be_rebuilt(cases):
    rebuilt, shipped = fit_surrogate(cases.take(PLANT_ROWS).mirrored()), Surrogate.load(SURROGATE_PATH)
    gaps_k = [(rebuilt.air(*case)[1] - shipped.air(*case)[1])[:INLETS] for _, *case in anywhere(50)]
    assert rms(gaps_k) < 0.3

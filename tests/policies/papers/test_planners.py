import numpy as np
import pytest

from coolward.plugins import CoolwardError
from coolward.policies.papers.ga_paper import Genetic, Greedy
from coolward.policies.papers.ssp import SingleSetpoint
from support.papers import KnownModel, build, settle, small_site, snapshot_of

SITE = small_site()
DAMP_SITE = small_site(humidity_range_pct=(30, 60))
each_planner = pytest.mark.parametrize("policy", [SingleSetpoint, Greedy, Genetic])
each_optimiser = pytest.mark.parametrize("policy", [Greedy, Genetic])


@each_planner
def test_a_site_without_a_model_is_told_at_the_start(policy):
    with pytest.raises(CoolwardError, match="needs a thermal model"):
        build(policy, SITE)


@pytest.mark.parametrize("error_k", [-2, 0, 2])
def test_ssp_finds_the_warmest_safe_setpoint_whatever_the_models_bias(error_k):
    found = settle(build(SingleSetpoint, SITE, KnownModel(error_k), margin_k=0.55), SITE)
    assert found.supply_c == pytest.approx([21.4, 21.4])


@each_optimiser
def test_a_unit_with_cooler_racks_runs_warmer(policy):
    first_c, second_c = settle(build(policy, SITE, KnownModel(-1), margin_k=0.55), SITE).supply_c
    assert first_c == pytest.approx(21.4)
    assert 22 < second_c < 23.45


@each_planner
def test_a_rise_in_load_is_answered_before_the_inlets_show_it(policy):
    planner = build(policy, SITE, KnownModel())
    before = {"supply_c": 21.3, "rack_c": np.array([26.3, 26.3, 24.3, 24.3]), "it_kw": np.nan}
    planner.propose(snapshot_of(SITE, **before))
    asked = planner.propose(snapshot_of(SITE, **before, rack_kw=10, time_s=300))
    assert asked.supply_c[0] + 5 * 10 / 8 < 26.7


@each_planner
def test_fans_speed_up_when_no_supply_is_safe_at_the_chosen_speed(policy):
    found = settle(build(policy, SITE, KnownModel(), fan_pct=30), SITE)
    assert found.fan_pct.tolist() == [35, 35]


@each_planner
def test_a_unit_on_hold_is_planned_around(policy):
    found = settle(build(policy, SITE, KnownModel()), SITE, movable=np.array([False, True]))
    assert found.supply_c[0] == 18
    assert found.supply_c[1] > 18


@each_planner
def test_shadow_mode_still_shows_what_it_would_do(policy):
    shadow = snapshot_of(SITE, 18, 22, movable=np.zeros(2, bool))
    assert build(policy, SITE, KnownModel()).propose(shadow).supply_c.tolist() == [18.5, 18.5]


@each_planner
@pytest.mark.parametrize("rack_c", [np.nan, np.array([np.nan, 22, 22, 22])])
def test_missing_readings_give_finite_proposals(policy, rack_c):
    lost = snapshot_of(
        DAMP_SITE, np.array([np.nan, 18]), rack_c, np.array([60, np.nan]), np.nan, np.array([45, np.nan])
    )
    asked = build(policy, DAMP_SITE, KnownModel()).propose(lost)
    assert np.isfinite([asked.supply_c, asked.fan_pct]).all()


@each_optimiser
def test_the_standard_objective_brings_each_point_to_its_own(policy):
    standards = {"standard_c": {"rack03": 24, "rack04": 24}, "standard_humidity_pct": 52}
    planner = build(policy, DAMP_SITE, KnownModel(), objective="standard", **standards)
    found = settle(planner, DAMP_SITE, humidity_pct=45, return_c=np.full(2, 24.0))
    assert found.supply_c == pytest.approx([17, 21], abs=0.11)
    assert found.humidity_pct.tolist() == [52, 52]


@each_optimiser
def test_no_standard_outranks_the_redline_or_the_dew_point_limit(policy):
    planner = build(policy, DAMP_SITE, KnownModel(), objective="standard", standard_c=35, standard_humidity_pct=60)
    found = settle(planner, DAMP_SITE, humidity_pct=45, return_c=np.full(2, 30.0))
    assert (found.supply_c + np.array([5, 3]) <= 26.41).all()
    assert found.humidity_pct.tolist() == [40, 40]  # a dew point of 15 °C at 30 °C


def test_least_energy_brings_fighting_humidity_setpoints_together():
    found = settle(build(Genetic, DAMP_SITE, KnownModel()), DAMP_SITE, humidity_pct=np.array([35.0, 45.0]))
    assert np.ptp(found.humidity_pct) == 0


def test_ga_moves_temperature_alone_in_a_room_without_humidity_and_scores_a_generation_in_one_call():
    model = KnownModel()
    assert build(Genetic, SITE, model, population=80).propose(snapshot_of(SITE, 18, 22)).humidity_pct is None
    assert set(model.batches) == {1, 80}


def test_a_standard_for_an_unknown_rack_is_refused():
    with pytest.raises(CoolwardError, match="Did you mean rack01"):
        build(Genetic, SITE, KnownModel(), standard_c={"Rack01": 22})

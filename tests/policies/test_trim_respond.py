from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import Knob, PolicyContext, Setpoints, Snapshot
from coolward.policies.fixed import Fixed, FixedOptions
from coolward.policies.trim_respond import TrimRespond, TrimRespondOptions
from coolward.sim.hall.room import Hall
from coolward.sim.paper.room import PaperRoom
from coolward.sim.simulation import site_of
from support.plants import MixedRoom, layout, played

NAN = np.nan
SITE = site_of(layout(racks=2), "test")


def snapshot(hottest_c, supply_c=21.0, fan_pct=60.0, **changes):
    supply_c, fan_pct, unknown = np.full(4, supply_c), np.full(4, fan_pct), np.full(4, NAN)
    rack_c = np.array([hottest_c, 21.0])
    units = {"supply_c": supply_c, "return_c": unknown, "return_humidity_pct": unknown, "crac_kw": unknown}
    states = {"running": np.ones(4, bool), "movable": np.ones(4, bool), "alarmed": np.zeros(4, bool)}
    racks = {"rack_c": rack_c, "inlet_c": np.tile(rack_c, (3, 1)).T, "rack_kw": unknown[:2], "inlet_humidity_pct": None}
    hall = {"dew_point_c": NAN, "it_kw": NAN, "cooling_kw": NAN, "fire": False, "leak": False, "doubtful": False}
    live = Setpoints(supply_c, fan_pct, unknown)
    usual = Snapshot(time_s=0, setpoints=live, return_offset_k=np.zeros(4), **units, **states, **racks, **hall)
    return replace(usual, **changes)


def rule(site=SITE, **options):
    return TrimRespond(PolicyContext(site, TrimRespondOptions(**options)))


def test_it_trims_from_the_live_values_by_at_most_a_step():
    proposal = rule().propose(snapshot(22, supply_c=[20.0, 20.2, 20.2, 20.0], fan_pct=[90.0, 80, 80, 90]))
    assert proposal.supply_c == pytest.approx([20.5, 20.7, 20.7, 20.5])
    assert proposal.fan_pct == pytest.approx([85, 75, 75, 85])


def test_fans_that_are_too_fast_get_scarce_headroom_first():
    proposal = rule().propose(snapshot(25, fan_pct=95.0))
    assert (proposal.supply_c[0], proposal.fan_pct[0]) == (21, 91)


def test_one_request_is_answered_and_a_jump_brings_the_fans_in():
    one, many = rule().propose(snapshot(26.1)), rule().propose(snapshot(26.9))
    assert (one.supply_c[0], one.fan_pct[0]) == pytest.approx((20.8, 60))
    assert (many.supply_c[0], many.fan_pct[0]) == pytest.approx((20, 69))
    assert "rack01 is 0.9 K under" in one.reason


def test_the_fans_answer_once_the_supply_can_go_no_colder():
    assert (rule().propose(snapshot(26.1, supply_c=16.0, fan_pct=90.0)).fan_pct > 90).all()


def test_an_early_call_answers_only_new_requests_and_never_trims():
    policy = rule(foresight=0)
    policy.propose(snapshot(26.2))
    answers = [policy.propose(snapshot(c, early=True)).supply_c[0] for c in (26.2, 26.4, 22)]
    assert answers == pytest.approx([21, 20.8, 21])


def test_a_warming_rack_is_answered_before_it_reaches_the_threshold():
    policy = rule()
    answers = [policy.propose(snapshot(c, time_s=30 * n, early=True)) for n, c in enumerate([24, 24.1, 25.5])]
    assert (answers[-1].supply_c < 21).all()


def test_a_sensor_that_flickers_between_whole_degrees_is_no_trend():
    policy = rule()
    answers = [policy.propose(snapshot(c, time_s=30 * n, early=True)) for n, c in enumerate([24, 24, 25, 24, 25])]
    assert {answer.supply_c[0] for answer in answers} == {21}


def test_a_whole_degree_sensor_one_count_under_its_redline_sends_one_request():
    policy = rule()
    answers = [policy.propose(snapshot(c, time_s=30 * n, early=True)) for n, c in enumerate([25, 25, 26])]
    assert [answer.supply_c[0] for answer in answers] == [21, 21, 20.8]


def test_metered_load_raises_the_fans_at_once():
    policy = rule()
    policy.propose(snapshot(25, it_kw=100))
    assert policy.propose(snapshot(25, it_kw=120, early=True)).fan_pct == pytest.approx(72)


def test_nothing_warms_while_a_rack_is_unread():
    for rack_c in ([NAN, 21], [NAN, NAN]):
        proposal = rule().propose(snapshot(22, rack_c=np.array(rack_c)))
        assert (list(proposal.supply_c), list(proposal.fan_pct)) == ([21] * 4, [60] * 4)


def test_an_unread_unit_spoils_no_other():
    proposal = rule().propose(snapshot(22, supply_c=[NAN, 21, 21, 21], fan_pct=[60, NAN, 60, 60]))
    assert proposal.supply_c[1:] == pytest.approx(21.5)
    assert proposal.fan_pct[[0, 2, 3]] == pytest.approx(55)


def test_a_register_of_whole_degrees_trims_every_few_intervals_and_responds_at_once():
    coarse = Knob(low=16, high=27, fallback=18, resolution=1)
    policy = rule(SITE.model_copy(update={"cracs": [c.model_copy(update={"temperature": coarse}) for c in SITE.cracs]}))
    assert [policy.propose(snapshot(25, fan_pct=55.0)).supply_c[0] for _ in range(3)] == [21, 21, 22]
    assert policy.propose(snapshot(26.1, time_s=900)).supply_c[0] == 20


def test_trims_wait_while_writes_outrun_the_daily_budget():
    policy = rule()
    for minute in range(80):
        busy = policy.propose(snapshot(25, supply_c=21 + minute % 2 / 10, time_s=60 * minute))
    assert busy.supply_c == pytest.approx(21.1)
    assert (policy.propose(snapshot(26.1, time_s=4800)).supply_c < 21).all()
    assert (policy.propose(snapshot(25, time_s=4 * 3600)).supply_c > 21).all()


def test_units_that_were_left_apart_come_together():
    supply_c = rule().propose(snapshot(25.5, supply_c=[17.0, 21, 21, 24])).supply_c - [17, 21, 21, 24]
    assert supply_c[0] > supply_c[1] > supply_c[3] == 0


@pytest.mark.parametrize("build", [PaperRoom, MixedRoom, lambda: Hall(7, "24x4+mixed"), lambda: Hall(8, "24x4+return")])
def test_the_defaults_save_energy_and_keep_under_the_redline_as_load_steps(build):
    ruled, fixed = (
        played(build(), policy, 6, "synthetic-steps", warm_up_hours=2) for policy in ("trim-respond", "fixed")
    )
    assert (ruled["minutes_over_redline"], ruled["failure"]) == (0, None)
    assert ruled["cooling_kwh"] < 0.8 * fixed["cooling_kwh"]


def test_fixed_holds_the_fallback_or_what_it_is_given():
    site = site_of(layout(racks=2, on_return=[0], fixed_fans=[1]), "test")
    now = snapshot(25, return_offset_k=np.array([8.0, 0, 0, 0]))
    usual = Fixed(PolicyContext(site, FixedOptions())).propose(now)
    given = Fixed(PolicyContext(site, FixedOptions(supply_c=35, fan_pct=70))).propose(now)
    assert (list(usual.supply_c), list(usual.fan_pct)) == ([21 - 8, 18, 18, 18], [100] * 4)
    assert (list(given.supply_c), list(given.fan_pct)) == ([40 - 8, 30, 30, 30], [70, 100, 70, 70])

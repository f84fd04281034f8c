import numpy as np
import pytest

from coolward.plugins import Setpoints
from coolward.policies.papers.paper_policy import PaperPolicy
from support.papers import small_site, snapshot_of

SITE = small_site()


class Steady(PaperPolicy):
    decisions = 0

    def decide(self, snapshot):
        self.decisions += 1
        return Setpoints(np.full(2, 21.0), np.full(2, 60.0))


@pytest.fixture
def policy():
    policy = Steady(SITE)
    assert policy.propose(snapshot_of(SITE, 21, 26)).recheck_s == 30
    return policy


def early(policy, time_s, rack_c=26, supply_c=21, **changes):
    asked = policy.propose(snapshot_of(SITE, supply_c, rack_c, time_s=time_s, early=True, **changes))
    return pytest.approx((asked.supply_c[0], asked.fan_pct[0]))


@pytest.mark.parametrize("rack_kw", [8.3, 5, 0, np.nan])
def test_an_early_call_in_a_calm_room_repeats_the_decision(policy, rack_kw):
    assert early(policy, 30, 26.1, rack_kw=rack_kw) == (21, 60)
    assert policy.decisions == 1


def test_fans_keep_pace_with_a_jump_in_load_once(policy):
    assert early(policy, 30, rack_kw=10) == (21, 75)
    assert early(policy, 60, rack_kw=10, fan_pct=75) == (21, 75)


def test_supply_covers_what_the_fans_cannot(policy):
    assert early(policy, 30, rack_kw=16) == (21 - 0.2 * 5, 100)


def test_a_slow_rise_is_left_to_the_decisions(policy):
    for call in range(1, 120):
        assert early(policy, 30 * call, rack_kw=8 + 0.008 * call) == (21, 60)


def test_an_inlet_in_the_guards_margin_brings_more_cooling_once_a_minute(policy):
    assert early(policy, 15, 26.6) == (21, 60)
    assert early(policy, 30, 26.8) == (20.5, 65)
    assert early(policy, 60, 26.8, 20.5, fan_pct=65) == (20.5, 65)
    assert early(policy, 90, 26.8, 20.5, fan_pct=65) == (20, 70)


def test_with_no_meter_fast_warming_counts_before_it_reaches_the_margin(policy):
    assert early(policy, 30, 26.1, rack_kw=np.nan) == (21, 60)
    assert early(policy, 60, 26.4, rack_kw=np.nan) == (20.5, 65)

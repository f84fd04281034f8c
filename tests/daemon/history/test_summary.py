import math

import numpy as np
import pytest

from coolward.daemon.history.summary import Summariser
from coolward.plugins.cost import RATED
from support.operator import make_site, make_snapshot
from support.plants import papers_terms

SITE = papers_terms(make_site())


def summary(**changes):
    return Summariser(SITE)(make_snapshot(SITE, **changes))


def test_unmetered_power_comes_from_the_air_and_the_fans():
    heat_kw, fan_kw = 2 * 9 * 0.6 * 1.1859 * 10, 2 * 7.5 * (0.75 * 0.6**3 + 0.2 * 0.6**2)
    estimate = summary()
    assert estimate.it_kw == pytest.approx(heat_kw)
    assert estimate.cooling_kw == pytest.approx((heat_kw + fan_kw) / 3.194 + fan_kw)
    assert estimate.fallback_kw == pytest.approx((heat_kw + 14.25) / 2.6756 + 14.25)


def test_a_meter_gives_the_power_and_its_calibration_the_saving():
    halved = RATED._replace(scales=RATED.scales / 2)
    estimate, metered = summary(), summary(cooling_kw=10.0, calibration=halved)
    assert metered.cooling_kw == 10
    assert metered.fallback_kw - 10 == pytest.approx((estimate.fallback_kw - estimate.cooling_kw) / 2)


def test_nothing_is_saved_at_the_fallback_and_colder_air_counts_against_the_saving():
    level, colder = summary(supply_c=18, fan_pct=100), summary(supply_c=16, fan_pct=100)
    assert level.fallback_kw == pytest.approx(level.cooling_kw)
    assert colder.cooling_kw > colder.fallback_kw == pytest.approx(level.cooling_kw)


def test_a_stopped_unit_draws_nothing():
    assert summary(running=np.array([True, False])).cooling_kw == pytest.approx(summary().cooling_kw / 2)


@pytest.mark.filterwarnings("error")
def test_power_needs_the_return_air_or_the_load():
    unread = np.full(2, np.nan)
    assert math.isnan(summary(return_c=unread).cooling_kw)
    assert summary(return_c=unread, it_kw=summary().it_kw).cooling_kw == pytest.approx(summary().cooling_kw)
    assert np.isnan(summary(inlet_c=np.nan, supply_c=np.nan, fan_pct=np.nan)).all()


def test_a_unit_that_someone_else_has_set_is_no_saving_of_ours():
    both, one, none = (summary(movable=np.arange(2) < steered) for steered in (2, 1, 0))
    assert none.fallback_kw == pytest.approx(none.cooling_kw)
    assert one.fallback_kw - one.cooling_kw == pytest.approx((both.fallback_kw - both.cooling_kw) / 2)

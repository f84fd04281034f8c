"""Halls whose physics is not mpc's. A minute's poll keeps them quick."""

from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import Registry
from coolward.sim.rooms import open_room
from support.mpc_rig import Rig


def rig_in(room, declared=None, **site_keys):
    plant = open_room(room, 7, Registry())
    if declared:
        site = Rig(plant).site
        site_keys["cracs"] = tuple(crac.model_copy(update={"cooling": declared}) for crac in site.cracs)
    return Rig(plant, **site_keys)


def with_a_noisy_meter(rig):
    random = np.random.default_rng(0)
    rig.spoil = lambda snapshot: replace(snapshot, cooling_kw=snapshot.cooling_kw * random.normal(1, 0.05))
    return rig


def test_on_fixed_water_it_chooses_cool_air_and_slow_fans():
    rig = rig_in("hall:12x3+chilled-water+server-fans").run(4)
    assert rig.supply_c.max() < 18
    assert rig.fan_pct.mean() < 45
    assert rig.hottest_c < 27


def test_a_meter_shows_that_units_declared_dx_gain_nothing_from_warm_air():
    rig = with_a_noisy_meter(rig_in("hall:12x3+chilled-water+server-fans", "dx", cop=(0.0068, 0.0008, 0.458)))
    assert rig.run(12).supply_c.mean() < 19


@pytest.mark.slow
def test_a_meter_shows_that_units_declared_chilled_water_do_gain():
    rig = with_a_noisy_meter(rig_in("hall:12x3", "chilled-water"))
    assert rig.run(14).supply_c.mean() > 20


@pytest.mark.parametrize(("dew_point_c", "coldest_c"), [(5, 16), (12.5, 17.5)])
def test_cheap_cold_air_is_not_taken_past_the_humidity_limit(dew_point_c, coldest_c):
    rig = rig_in("hall:12x3+chilled-water+server-fans")
    rig.spoil = lambda snapshot: replace(snapshot, dew_point_c=dew_point_c)
    assert coldest_c <= rig.run(4).supply_c.mean() < coldest_c + 1.5


@pytest.mark.parametrize(("report_every_s", "more_margin"), [(0, False), (300, True)])
def test_a_racks_jump_in_load_takes_more_margin_until_its_slow_sensors_have_reported(report_every_s, more_margin):
    rig = rig_in("hall:12x3")
    rig.spoil = lambda snapshot: replace(snapshot, report_every_s=np.full(12, report_every_s), count_k=np.full(12, 0.1))
    state, hottest = rig.run(1.5).policy._controller._state, rig.state.inlet_c.max(axis=1).argmax()
    rig.rack_kw = rig.rack_kw * np.where(np.arange(12) == hottest, 1.25, 1)
    rig.poll()
    assert (state.above_steady_k()[hottest] > 0.5) == more_margin
    rig.run(0.25)
    assert state.above_steady_k()[hottest] < 0.1

import numpy as np
import pytest

from coolward.plugins import Setpoints, Signal
from coolward.policies.mpc.outlook.airflow import HeatBalance
from coolward.policies.mpc.outlook.blocks import FILE_NAME, Blocks, Record
from coolward.policies.mpc.outlook.wear import Wear
from coolward.sim.hall.room import Hall
from coolward.sim.simulation import site_of
from support.mpc_rig import Rig
from support.operator import make_snapshot
from support.outlook_rooms import BreakablePlenum, Wearing

POLL_S = 180


class Watched:
    """A hall whose settings wander, with no policy."""

    def __init__(self):
        self.plant = Wearing(Hall(5, "12x4"))
        self.site, self.meter = site_of(self.plant.layout, "hall"), 1
        self.wear, self._random = Wear(self.site), np.random.default_rng(0)
        self.run(12)

    def run(self, hours):
        random, rack_kw = self._random, 0.8 * np.array(self.plant.layout.peak_kw)
        for _ in range(hours):
            supply_c, fan_pct = random.uniform(19, 21, 4), random.uniform(35, 60, 4)
            for _ in range(3600 // POLL_S):
                state = self.plant.step(supply_c, fan_pct, rack_kw, POLL_S)
                snapshot = make_snapshot(
                    self.site,
                    inlet_c=state.inlet_c,
                    supply_c=state.supply_c + random.normal(0, 0.03, 4),
                    return_c=state.return_c + random.normal(0, 0.03, 4),
                    setpoints=Setpoints(supply_c, fan_pct),
                    it_kw=self.meter * rack_kw.sum(),
                )
                self.wear.observe(snapshot, POLL_S)
        return self.wear.notices

    def restart(self, folder, cracs=None):
        self.wear.record.save(folder)
        self.wear = Wear(self.site.model_copy(update={"cracs": cracs or self.site.cracs}))
        self.wear.record.restore(folder)
        return self.wear.notices


def test_a_unit_short_of_air_is_named_across_restarts_until_it_is_mended(tmp_path):
    hall = Watched()
    assert not hall.restart(tmp_path)
    hall.plant.air[2] = 2 / 3
    notices = hall.run(12)
    assert list(notices) == ["crac3"]
    assert notices["crac3"].startswith(("moves about 30 % less air", "moves about 35 % less air"))
    assert hall.restart(tmp_path) == notices
    assert hall.run(6) == notices
    assert hall.restart(tmp_path, hall.site.cracs[::-1]) == notices
    hall.restart(tmp_path)
    hall.plant.air[2] = 1
    assert not hall.run(8)


def test_a_short_record_is_balanced_without_the_blocks_around_a_stop():
    record = Watched().wear.record
    reference, later = (Blocks(*(each[:count].copy() for each in record.reference)) for count in (8, 14))
    later.it_kw[-4:] *= 0.9
    assert HeatBalance.of(reference, later, np.ones(4), ()).hours <= 1
    later.fan[-4:, 0] = 0
    later.it_kw[-2:] /= 0.9
    assert abs(HeatBalance.of(reference, later, np.ones(4), ()).excess()) < 0.02


def test_a_meter_that_reads_low_calls_for_one_test_and_names_no_unit():
    hall = Watched()
    assert not hall.wear.begin_test()
    hall.meter = 0.9
    hall.run(4)
    assert hall.wear.begin_test()
    assert not hall.run(12)
    assert not hall.wear.begin_test()


@pytest.mark.parametrize(
    ("warm_k", "named", "seen"),
    [
        ([0, 3.5, 0, 0], ["crac2"], "cools less than it used to"),
        ([0, 30, 0, 0], ["crac2"], "blew its return air back uncooled"),
        ([3.5] * 4, [], ""),
    ],
)
def test_one_unit_that_cools_less_is_named_and_warm_water_names_none(warm_k, named, seen):
    hall = Watched()
    hall.plant.warm_k[:] = warm_k
    notices = hall.run(6)
    assert list(notices) == named
    assert seen in notices.get("crac2", "")
    hall.plant.warm_k[:] = 0
    assert not hall.run(5)


def test_a_record_that_is_damaged_or_lacks_a_unit_is_begun_again(tmp_path, caplog):
    hall = Watched()
    hall.restart(tmp_path, hall.site.cracs[1:])
    assert "a unit has been added or removed" in caplog.text
    (tmp_path / FILE_NAME).write_bytes((tmp_path / FILE_NAME).read_bytes()[:-99])
    hall.restart(tmp_path)
    assert not len(hall.wear.record.reference.fan)


@pytest.mark.slow
def test_mpc_moves_the_units_to_find_the_worn_one_and_keeps_the_racks_cool():
    rig = Rig(Wearing(BreakablePlenum(9, "24x4")), learn_hours=4).run(16)
    assert not rig.details["worn_units"]
    rig.plant.air[1] = 2 / 3
    assert "short of air" in rig.run(3.5).answer.reason or rig.details["worn_units"]
    rig.hottest_c = 0
    assert list(rig.run(12).details["worn_units"]) == ["crac2"]
    assert "short of air" not in rig.answer.reason
    assert rig.hottest_c < 27


@pytest.mark.parametrize(("measured", "fan"), [({Signal.FAN_SPEED: np.full(3, 90.0)}, 0.9), ({}, np.nan)])
def test_under_floor_pressure_a_fan_counts_at_its_measured_speed_or_not_at_all(measured, fan):
    site = site_of(Hall(5, "12x3+floor-pressure").layout, "hall")
    record = Record(site)
    while not record.add(make_snapshot(site, others=measured), POLL_S):
        pass
    assert record.reference.fan == pytest.approx(np.full((1, 3), fan), nan_ok=True)

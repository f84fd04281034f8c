import copy
import json
from dataclasses import replace

import numpy as np
import pytest

from coolward.plugins import CoolwardError, PlantState, PolicyContext
from coolward.plugins.physics import cooling_power_kw
from coolward.plugins.testing.halls import PLAIN
from coolward.policies.mpc.model.identifier import FILE_NAME
from coolward.policies.mpc.policy import Mpc, MpcOptions
from coolward.sim.hall.room import Hall
from support.mpc_rig import Rig, without
from support.plants import layout, played
from support.plenum_room import PlenumRoom


@pytest.fixture(scope="module")
def taught():
    return Rig(PlenumRoom(1), learn_hours=6).run(8)


@pytest.fixture
def rig(taught):
    return copy.deepcopy(taught)


def test_a_lesson_stays_cool_and_ends_near_the_redline(rig):
    assert rig.hottest_c < 26.8
    assert rig.state.inlet_c.max() > 26.2
    assert rig.details["learning_pct"] == 100
    assert rig.details["model_error_k"] < 0.2
    assert rig.details["predicted_saving_kw"] > 30
    assert rig.details["binding_racks"][0] in rig.answer.reason
    json.dumps(rig.details, allow_nan=False)


def test_it_learns_which_unit_feeds_which_rack(rig):
    def settled_c(warmer_k):
        return copy.deepcopy(rig.plant).step(rig.supply_c + warmer_k, rig.fan_pct, rig.rack_kw, 3600).inlet_c[:, -1]

    true = np.transpose([settled_c(warmer_k) - settled_c(0) for warmer_k in np.eye(4)])
    learned = [[shares.get(crac.name, 0) for crac in rig.site.cracs] for shares in rig.details["influence"].values()]
    assert np.abs(learned - true).mean() < np.abs(0.25 - true).mean() / 2
    assert (np.argmax(learned, axis=1) == true.argmax(axis=1)).mean() > 0.85


@pytest.mark.slow
def test_it_does_not_hunt_under_a_steady_load(rig):
    rig.run(3).writes = 0
    assert rig.run(4).writes <= 8 * 100 / 6 / 2


def test_a_jump_in_load_brings_cooling_at_the_next_call(rig):
    rig.poll()
    fan_pct, rig.rack_kw = rig.fan_pct, 1.12 * rig.rack_kw
    rig.poll()
    assert rig.answer.reason.startswith("adding cooling")
    assert rig.fan_pct.sum() > fan_pct.sum()


@pytest.mark.parametrize(
    "missing",
    [("rack_kw",), ("rack_kw", "it_kw", "cooling_kw"), ("rack_kw", "it_kw", "cooling_kw", "supply_c", "return_c")],
)
def test_it_needs_only_inlets(missing, taught):
    rig = Rig(PlenumRoom(1), learn_hours=3)
    rig.spoil = without(*missing)
    assert rig.run(5).hottest_c < 27
    assert rig.state.cooling_kw.sum() < 1.08 * taught.state.cooling_kw.sum()


def test_without_a_lesson_it_is_cautious_and_learns_as_it_goes(taught):
    rig = Rig(PlenumRoom(1)).run(2)
    assert rig.details["unsure_racks"] == 24
    assert "learning_pct" not in rig.details
    assert rig.hottest_c < 26.3
    assert rig.run(6).hottest_c < 26.8
    assert rig.state.cooling_kw.sum() < 1.05 * taught.state.cooling_kw.sum()


@pytest.mark.slow
def test_short_intervals_do_not_outrun_the_room():
    rig = Rig(PlenumRoom(1), poll_s=5, control_interval_s=5).run(0.3)
    assert 22 < rig.hottest_c < 27


@pytest.mark.parametrize("learn_hours", [pytest.param(0, marks=pytest.mark.slow), 1])
@pytest.mark.slow
def test_five_decisions_a_second_stay_under_the_redline(learn_hours):
    rig = Rig(PlenumRoom(1), learn_hours, poll_s=0.2, control_interval_s=0.2)
    rig.spoil = lambda snapshot: replace(snapshot, early=False)
    assert rig.run(0.05).hottest_c < 27
    assert rig.fan_pct.mean() < 100


@pytest.mark.slow
def test_a_rehearsal_at_speed_ends_as_one_in_real_time_does(taught):
    rig = Rig(PlenumRoom(1))
    site = rig.site.model_copy(update={"poll_interval_s": 60 / 32, "control_interval_s": 300 / 32})
    rig.policy = Mpc(PolicyContext(site, MpcOptions(learn_hours=6 / 32, speed=32)))
    rig.spoil = lambda snapshot: replace(snapshot, time_s=snapshot.time_s / 32)
    assert (rig.run(8).supply_c == taught.supply_c).all()
    assert rig.answer.recheck_s == taught.answer.recheck_s / 32


@pytest.mark.parametrize(("poll_s", "control_s"), [(0.2, 0.5), (1, 5), (0.5, 30)])
def test_short_intervals_are_taken_as_real_time(poll_s, control_s):
    rig = Rig(PlenumRoom(1))
    site = rig.site.model_copy(update={"poll_interval_s": poll_s, "control_interval_s": control_s})
    rig.policy = Mpc(PolicyContext(site, MpcOptions()))
    assert rig.run(0.1).answer.recheck_s == 10


def test_a_unit_on_hold_is_left_alone(rig):
    rig.movable[0] = False
    held, rig.rack_kw = (rig.supply_c[0], rig.fan_pct[0]), 0.85 * rig.rack_kw
    fan_pct = rig.fan_pct.sum()
    assert rig.run(1).fan_pct.sum() < fan_pct
    assert (rig.supply_c[0], rig.fan_pct[0]) == held


def test_in_shadow_mode_it_proposes_and_the_lesson_waits():
    rig = Rig(PlenumRoom(1), learn_hours=1)
    rig.movable[:] = False
    assert (rig.run(1).answer.fan_pct < 100).all()
    assert rig.details["learning_pct"] == 0


def test_nothing_warms_while_a_rack_is_unread(rig):
    rig.spoil = lambda snapshot: replace(snapshot, rack_c=np.r_[np.nan, snapshot.rack_c[1:]])
    supply_c, fan_pct, rig.rack_kw = rig.supply_c, rig.fan_pct, 0.8 * rig.rack_kw
    assert (rig.run(1).supply_c <= supply_c).all()
    assert (rig.fan_pct >= fan_pct).all()


def test_a_rack_may_have_a_redline_of_its_own():
    racks = Rig(PlenumRoom(1)).site.racks
    rig = Rig(PlenumRoom(1), learn_hours=3, racks=(racks[0].model_copy(update={"redline_c": 23}), *racks[1:])).run(5)
    assert 22 < rig.state.inlet_c[0].max() < 22.8
    assert rig.state.inlet_c.max() > 24.5


def test_a_sensor_that_drifts_down_is_not_followed(rig):
    hottest, began_s = rig.state.inlet_c.max(axis=1).argmax(), rig.time_s
    drifting = np.arange(len(rig.rack_kw)) == hottest
    rig.spoil = lambda now: replace(now, rack_c=now.rack_c - drifting * 0.5 * (now.time_s - began_s) / 3600)
    assert rig.run(2).hottest_c < 27


@pytest.mark.slow
def test_a_changed_room_is_noticed_and_learned_again(rig):
    rig.plant.jets = rig.plant.jets[:, [1, 0, 2, 3]] * [1, 1, 1, 0.3]
    rig.plant.height[:6] *= 2
    assert rig.run(1).details["unsure_racks"]
    rig.run(8).hottest_c = 0
    assert not rig.details["unsure_racks"]
    assert 26 < rig.run(1).hottest_c < 26.8


def test_a_chiller_that_trips_brings_all_cooling_at_once(rig):
    rig.spoil = lambda snapshot: replace(snapshot, supply_c=snapshot.supply_c + 1.2)
    rig.poll()
    assert (rig.supply_c == 15).all()
    assert (rig.fan_pct == 100).all()


def test_units_on_return_air_and_fixed_fans_do_not_fight():
    rig = Rig(Hall(3, "24x4+mixed"), learn_hours=4).run(7)
    assert 26.2 < rig.hottest_c < 27
    assert (rig.state.return_c - rig.state.supply_c).min() > 2
    assert (rig.fan_pct[list(rig.plant.layout.fixed_fans)] == 100).all()


class SlowCoils:
    """Fixed fans, racks that answer in seconds and coils that take minutes. Without a unit, `short_k` is added."""

    def __init__(self, short_k):
        self.layout = layout(8, fixed_fans=range(4), supply_range_c=(5, 30))
        self._scale_k = short_k / ((4 / 3) ** 2 - 1)
        self.running, self._supply_c, self._inlet_c = np.ones(4), np.full(4, 18.0), np.full((8, 3), 20.0)

    def step(self, supply_c, fan_pct, rack_kw, seconds):
        self._supply_c = self._supply_c - np.expm1(-seconds / 600) * (supply_c - self._supply_c)
        shortage = rack_kw.mean() / 8 / self.running.mean()
        settled_c = np.average(self._supply_c, weights=self.running) + self._scale_k * shortage**2
        self._inlet_c = self._inlet_c - np.expm1(-seconds / 30) * (settled_c - self._inlet_c)
        power_kw = cooling_power_kw(np.full(4, rack_kw.sum() / 4), self._supply_c, fan_pct)
        return PlantState(self._inlet_c, self._supply_c, self._supply_c + 12 * shortage, power_kw)


def after_a_lesson_in_slow_coils(short_k):
    rig = Rig(SlowCoils(short_k), learn_hours=3, poll_s=20)
    for share in np.r_[np.tile([0.9, 1.05, 0.95, 1.1], 4), np.ones(12)]:
        rig.rack_kw = np.full(8, 8 * share)
        rig.run(0.25)
    return rig


@pytest.mark.slow
def test_a_reserve_is_held_only_where_the_answer_to_a_stop_would_be_too_slow():
    assert not after_a_lesson_in_slow_coils(3).details["reserve_racks"]
    rig = after_a_lesson_in_slow_coils(9)
    assert rig.details["reserve_racks"]
    assert not rig.details["unprotected_racks"]
    rig.running[0], rig.plant.running[0] = False, 0
    assert rig.run(0.5).hottest_c < 32


@pytest.mark.slow
def test_racks_that_nothing_would_protect_are_reported():
    assert len(after_a_lesson_in_slow_coils(15).details["unprotected_racks"]) == 8


@pytest.mark.parametrize("unit", [1, 2, 3])
def test_a_hall_with_little_to_spare_survives_the_loss_of_any_unit(unit):
    scenario = f"unit-fails:at_h=0.5:for_h=1:unit={unit}"
    result = played(Hall(1, "18x3+tight"), "mpc", 1.5, scenario=scenario, warm_up_hours=3, learn_hours=3)
    assert 27 < result["max_inlet_c"] < 32


@pytest.mark.slow
def test_through_the_guard_it_beats_trim_respond_in_a_plant_of_another_form():
    ours = played(PlenumRoom(2), "mpc", 6, "synthetic-swing", warm_up_hours=6, learn_hours=6)
    rule = played(PlenumRoom(2), "trim-respond", 6, "synthetic-swing", warm_up_hours=6)
    assert ours["minutes_over_redline"] == 0
    assert ours["most_writes_to_one_setpoint"] <= 30
    assert ours["cooling_kwh"] < 0.98 * rule["cooling_kwh"]


def test_a_restart_keeps_what_was_learned(tmp_path):
    rig = Rig(PlenumRoom(1), learn_hours=2, state_dir=tmp_path).run(2.5)
    unsure, first = rig.details["unsure_racks"], rig.details["influence"]["rack01"]
    rig.restart()
    rig.poll()
    assert rig.details["influence"]["rack01"]["crac1"] == pytest.approx(first["crac1"], abs=0.05)
    assert first["crac1"] > 0.5
    assert rig.details["unsure_racks"] == unsure


@pytest.mark.parametrize("harm", ["empty", "cut", "flipped", "text", "folder"])
def test_a_file_that_cannot_be_used_is_passed_over(tmp_path, caplog, harm):
    Rig(PlenumRoom(1), learn_hours=1, state_dir=tmp_path).run(0.2)
    path = tmp_path / FILE_NAME
    good = path.read_bytes()
    harmed = {"empty": b"", "cut": good[:3000], "flipped": good[:3000] + bytes(50) + good[3050:], "text": b"hello"}
    path.write_bytes(harmed.get(harm, good))
    if harm == "folder":
        path.unlink()
        path.mkdir()
    rig = Rig(PlenumRoom(1), learn_hours=1, state_dir=tmp_path).run(0.2)
    assert "starts afresh" in caplog.text
    assert ("could not save" in caplog.text) == (harm == "folder")
    assert rig.fan_pct.max() < 100


@pytest.mark.parametrize(("racks", "units"), [(5001, 4), (20, 201)])
def test_a_hall_that_would_outgrow_the_services_memory_is_refused(racks, units):
    site = PLAIN.model_copy(update={"racks": PLAIN.racks[:1] * racks, "cracs": PLAIN.cracs[:1] * units})
    with pytest.raises(CoolwardError, match="at most 5,000 racks and 200 units"):
        Mpc(PolicyContext(site, MpcOptions()))

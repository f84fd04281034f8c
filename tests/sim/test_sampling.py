import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.sim.hall.room import Hall
from coolward.sim.models.dataset import read_samples
from coolward.sim.sampling import draw, sample
from support.rooms import MyRoom


def test_wide_cases_are_a_latin_hypercube():
    wide = [case for case in draw(MyRoom(0).layout, 14, seed=0) if case.design == "wide"]
    tenths = np.sort([(case.fan_pct - 30) // 10 for case in wide], axis=0)
    assert (np.arange(7) == tenths.T).all()


def test_samples_lie_near_the_redline_as_well_as_far_from_it():
    samples = sample(Hall(0, "56x4"), 200, seed=0)
    hottest_c = samples.inlet_c.max(axis=1)
    assert samples.inlet_c.shape == samples.inlet_humidity_pct.shape == (200, 168)
    assert np.mean(abs(hottest_c[1::2] - 26) < 2.1) > 0.75
    assert hottest_c.min() < 25 and hottest_c.max() > 33
    assert np.ptp(samples.conditions.rack_kw.sum(axis=1)) > 150


def test_samples_hold_the_air_and_the_speed_that_units_really_give():
    hall = Hall(0, "20x4+return+fixed")
    samples = sample(hall, 40, seed=0)
    assert (samples.conditions.fan_pct == 100).all()
    assert (samples.conditions.supply_c.min(axis=1) < samples.inlet_c.min(axis=1)).all()


def test_a_plant_with_only_a_step_is_left_to_settle():
    samples = sample(MyRoom(0), 6, seed=0)
    given = samples.conditions
    settled_c = given.supply_c.mean(axis=1, keepdims=True) + 30 * given.rack_kw / given.fan_pct.mean(1, keepdims=True)
    assert samples.inlet_c[:, ::3] == pytest.approx(settled_c, abs=0.02)
    assert samples.inlet_humidity_pct is None


def test_the_command_writes_what_model_fit_reads(tmp_path):
    path = tmp_path / "hall.csv"
    assert main(["sim", "sample", "--room", "hall:8x2", "--cases", "130", "--seed", "3", "-o", str(path)]) == 0
    written, wanted = read_samples(path), sample(Hall(3, "8x2"), 130, seed=3)
    assert written.columns == wanted.columns
    assert written.inlet_c == pytest.approx(wanted.inlet_c, abs=1e-3)
    assert written.conditions.humidity_pct == pytest.approx(wanted.conditions.humidity_pct)


@pytest.mark.parametrize("cases", ["0", "1000000000"])
def test_a_senseless_count_is_refused_and_spoils_no_file(tmp_path, capsys, cases):
    path = tmp_path / "hall.csv"
    path.write_text("earlier")
    assert main(["sim", "sample", "--room", "hall:8x2", "--cases", cases, "-o", str(path)]) == 1
    assert "out of range" in capsys.readouterr().err
    assert path.read_text() == "earlier"

import numpy as np
import pytest

from coolward.plugins import CoolwardError
from coolward.sim.models.dataset import read_conditions, read_samples
from coolward.sim.paper.cases import COLUMNS
from coolward.sim.paper.room import SAMPLES_PATH
from support.toy_room import toy_file, toy_samples


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "data.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "data.csv"

    return save


def test_what_is_written_is_read_back(tmp_path):
    written, read = toy_samples(5), read_samples(toy_file(tmp_path / "toy.csv", 5))
    assert read.columns == written.columns
    assert read.inlet_c == pytest.approx(written.inlet_c, abs=1e-3)
    assert read.inlet_humidity_pct == pytest.approx(written.inlet_humidity_pct, abs=1e-3)
    for name, values in vars(written.conditions).items():
        assert getattr(read.conditions, name) == pytest.approx(values, abs=1e-3)


def test_returns_and_notes_are_not_inputs():
    samples = read_samples(SAMPLES_PATH)
    assert samples.columns == COLUMNS
    assert samples.conditions.rack_kw.shape == (942, 20)
    assert samples.conditions.humidity_pct is samples.inlet_humidity_pct is None


def test_any_names_spelling_units_and_order(saved):
    path = saved(
        "B.1 Inlet Top (°F);CRAH-2 Supply [°C];A Inlet;b.1_inlet_low_c;CRAH-1 supply;CRAH-1 Fan %;B.1 (W);cooling_kw",
        "77;18,5;22;21;19;60;6500;40",
    )
    samples = read_samples(path)
    assert samples.columns.cracs == ("crah-2", "crah-1")
    assert samples.columns.inlets == ("b.1_inlet_top", "b.1_inlet_low", "a_inlet")
    np.testing.assert_allclose(samples.inlet_c, [[25, 21, 22]])
    np.testing.assert_allclose(samples.conditions.supply_c, [[18.5, 19]])
    np.testing.assert_allclose(samples.conditions.fan_pct, [[np.nan, 60]])
    np.testing.assert_allclose(samples.conditions.rack_kw, [[6.5, np.nan]])


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("u_supply_c,r_inlet_c", "64.4,75", "line 2, u_supply_c: '64.4' is outside 0 to 50 C"),
        ("u_supply_c,u_fan_pct,r_inlet_c", "20,0.6,22", "as 60, not as 0.6"),
        ("u_supply_c,r_kw,r_inlet_c", "20,6500,22", "r_kw: '6500' is outside"),
        ("u_supply_c,u_fan_pct,r_inlet_c", "20,50 Hz,22", "is in Hz"),
        ("u_supply_c,v_fan_pct,r_inlet_c", "20,60,22", "v_fan but no v_supply_c"),
        ("u_supply_c,u_supply_f,r_inlet_c", "20,68,22", "u_supply_c twice"),
        ("u_supply_c,r_kw", "20,6", "no column named like rack01_inlet_low_c"),
    ],
)
def test_a_slip_is_named(saved, header, row, message):
    with pytest.raises(CoolwardError, match=message):
        read_samples(saved(header, row))


def test_inputs_are_found_by_name_and_need_every_supply(saved):
    columns = toy_samples(1).columns
    assert read_conditions(saved("crac2_supply_c,crac1_supply_c", "22,21"), columns).supply_c.tolist() == [[21, 22]]
    with pytest.raises(CoolwardError, match="no values under crac2_supply_c"):
        read_conditions(saved("crac1_supply_c,rack01_kw", "21,6"), columns)
    with pytest.raises(CoolwardError, match="line 3 has no crac2_supply_c"):
        read_conditions(saved("crac1_supply_c,crac2_supply_c", "21,22", "21,n/a"), columns)

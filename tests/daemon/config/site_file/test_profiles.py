import csv

import pytest

from coolward.daemon.config.site_file.document import read_document
from coolward.plugins import Kind, Registry, Signal
from support.shared import shared
from support.site_files import ONE_CRAC, ONE_DEVICE, ONE_RACK

RANGE = "{min_c: 16, max_c: 24, fallback_c: 18}"
PROFILES = Registry().offers("profiles")


def unit(keys):
    return f"{ONE_DEVICE}{ONE_RACK}cracs:\n  c1: {{{keys}}}\n"


def locations(hall):
    return {point.name: point.address.point.location for point in hall.wiring.inputs}


@pytest.mark.parametrize("name", PROFILES)
def test_each_profile_is_valid_and_says_where_it_is_from(registry, name):
    profile, repeats = read_document(PROFILES[name])
    assert not repeats
    assert profile["source"].endswith("Untested on hardware.")
    for point in profile["points"].values():
        assert registry.load("drivers", profile["driver"]).Point(
            **point.without("readback", "every_s", "values", "group_wide")
        )


def test_a_unit_takes_only_the_setpoints_that_it_is_given_a_range_for(load):
    hall = load(unit(f"profile: liebert-icom, supply_setpoint: {RANGE}, alarm: null"))
    assert list(hall.wiring.outputs) == [(0, Kind.TEMPERATURE)]
    assert hall.wiring.outputs[0, Kind.TEMPERATURE].point.location == "holding 22"
    assert locations(hall) == {
        "a01 inlet 1": "input 100",
        "c1 running": "input 99",
        "c1 supply setpoint": "input 22",
    }
    hall = load(unit(f"profile: liebert-icom, return_setpoint: {RANGE}, supply: {{input: 1}}, return: {{input: 2}}"))
    assert locations(hall)["c1 humidity"] == "input 129"


def test_the_site_goes_over_the_profile(load):
    hall = load(unit(f"profile: apc-inrow-sc, supply_setpoint: {RANGE}, supply: {{unit: C}}"))
    units = {point.signal: point.address.point.unit for point in hall.wiring.inputs}
    assert (units[Signal.SUPPLY], units[Signal.RETURN]) == ("C", "F")
    assert hall.wiring.devices["gw"].timeout_s == 4
    assert hall.site.cracs[0].temperature.resolution == pytest.approx(1 / 18)


def test_a_setpoint_that_moves_a_whole_group_is_not_written_unless_the_unit_is_alone(load, refusal):
    assert "moves every unit of the group" in refusal(unit(f"profile: apc-inrow-rc, supply_setpoint: {RANGE}"))
    assert "moves every unit" in refusal(unit(f"supply_setpoint: {{profile: apc-inrow-rc, {RANGE[1:]}"))
    assert not load(unit(f"profile: apc-inrow-rc, control: false, supply_setpoint: {RANGE}")).site.cracs[0].control
    assert load(unit(f"profile: apc-inrow-rc, supply_setpoint: {{group_wide: false, {RANGE[1:]}")).site.cracs[0].control


@pytest.mark.parametrize(
    ("supply", "fan", "overlap"),
    [
        ("holding: 0, bits: [8, 15]", "holding: 0, bits: [0, 7]", False),
        ("holding: 0, bits: [8, 15]", "holding: 0, bits: [0, 8]", True),
        ("holding: 0, bits: [8, 15]", "holding: 0", True),
        ("holding: 0, type: int32", "holding: 1", True),
        ("holding: 0, type: int32, bits: [16, 31]", "holding: 1", False),
    ],
)
def test_two_setpoints_share_no_bit(load, refusal, supply, fan, overlap):
    fan_range = "min_pct: 40, max_pct: 100, fallback_pct: 100"
    site = unit(f"supply_setpoint: {{{supply}, {RANGE[1:]}, fan_setpoint: {{{fan}, {fan_range}}}")
    assert "its own address" in refusal(site) if overlap else len(load(site).wiring.outputs) == 2


def test_a_users_own_profile_and_its_mistakes(load, refusal, tmp_path):
    text = "driver: modbus\npoints:\n  supply_setpoint: {holding: 3}\n  heartbeat: {holding: 9, every_s: 30}\n"
    (tmp_path / "mine.yaml").write_text(text)
    site = unit(f"profile: mine.yaml, supply_setpoint: {RANGE}, heartbeat: {{}}")
    assert load(site).wiring.heartbeats[0].every_s == 30
    (tmp_path / "mine.yaml").write_text(text.replace("holding: 3", "holding: 3, tipe: int16"))
    assert "mine.yaml, line 3: cracs.c1.supply_setpoint.tipe: unknown key" in refusal(site)
    (tmp_path / "mine.yaml").write_text(text.replace("modbus", "opcua"))
    assert "is for opcua, and gw is not" in refusal(site)


@pytest.mark.parametrize(
    ("rack", "message"),
    [
        ("{profile: xy-md2}", "Did you mean xy-md02?"),
        ("{profile: gone.yaml}", "gone.yaml cannot be read"),
        ("{inlets: {profile: liebert-icom}}", "has no point 'inlet'"),
    ],
)
def test_a_wrong_profile(refusal, rack, message):
    assert message in refusal(f"{ONE_DEVICE}{ONE_CRAC}racks:\n  a01: {rack}\n")


@pytest.mark.parametrize(
    ("profile", "name", "device", "title"),
    [
        ("apc-inrow-sc", "supply", "APC InRow SC", "SUPPLY_TEMP"),
        ("apc-inrow-sc", "return", "APC InRow SC", "RETURN_TEMP"),
        ("apc-inrow-sc", "inlet", "APC InRow SC", "RACK_INLET_TEMP"),
        ("apc-inrow-sc", "supply_setpoint", "APC InRow SC", "SUPPLY_AIR_SETPOINT"),
        ("apc-inrow-rc", "supply_setpoint", "APC InRow RC", "SUPPLY_AIR_SETPOINT"),
        ("liebert-icom", "supply_setpoint", "Liebert iCOM", "Air Temperature Set Point"),
        ("liebert-icom", "fan_setpoint", "Liebert iCOM", "Fan Speed Maximum Set Point"),
        ("liebert-icom", "humidity_setpoint", "Liebert iCOM", "Humidity Set Point"),
        ("liebert-icom", "humidity", "Liebert iCOM", "Return Humidity"),
        ("liebert-icom", "remote_10", "Liebert iCOM", "Remote Sensor Temperature 10"),
        ("xy-md02", "inlet", "XY-MD02", "temperature"),
        ("xy-md02", "humidity", "XY-MD02", "humidity"),
        ("eastron-sdm630", "power", "Eastron SDM630", "total system power"),
        ("schneider-iem3000", "power", "Schneider iEM3000", "total active power"),
    ],
)
def test_profiles_agree_with_the_register_maps(profile, name, device, title):
    rows = csv.DictReader(shared("data/register-maps.csv").read_text().splitlines())
    row = next(row for row in rows if row["device"].startswith(device) and row["point"] == title)
    point = read_document(PROFILES[profile])[0]["points"][name]
    assert point[row["table"].split("+")[-1]] == int(row["wire_address"])
    assert point.get("scale", 1) == float(row["multiply_raw_by"])
    assert point.get("unit") == {"degF": "F", "W": "W", "kW": "kW"}.get(row["unit"])

import json
import struct

import pytest

from coolward.daemon.cli import main
from support.modbus_server import ModbusServer
from support.site_files import ONE_CRAC


@pytest.fixture
def server():
    with ModbusServer() as server:
        server.set("holding", 0, 180)
        server.set("input", 100, 225)
        server.set("input", 110, 725)
        server.set("input", 120, *struct.unpack(">HH", struct.pack(">f", 22.5))[::-1])
        server.set("input", 130, 32767)
        server.set("input", 140, 8000)
        server.set("input", 150, 290)
        yield server
        assert server.writes == []


@pytest.fixture
def check(server, tmp_path, capsys):
    def check(rack, *flags, more=""):
        devices = f"devices: {json.dumps({'gw': server.device(timeout_s=5)})}\n"
        (tmp_path / "site.yaml").write_text(f"mode: control\n{devices}{ONE_CRAC}racks:\n  a01: {rack}\n{more}")
        return main(["check", "-c", str(tmp_path / "site.yaml"), *flags]), *capsys.readouterr()

    return check


GOOD = "{inlets: [{input: 100, scale: 0.1}]}"


def test_a_good_site(check):
    status, out, err = check("{inlets: [{input: 100, scale: 0.1}, {input: 150, scale: 0.1}]}")
    assert (status, err) == (0, "")
    assert out.splitlines()[1].split() == ["a01", "inlet", "1", "gw", "input", "100", "225", "22.5", "°C", "good"]
    assert "at or over its redline" in out.splitlines()[2]


def test_json_has_null_for_a_bad_point(check):
    status, out, err = check("{inlets: [{input: 100, scale: 0.1}, {input: 130, invalid: [32767]}]}", "--json")
    result = json.loads(out)
    assert (status, result["inlet_c"], result["setpoint_c"]) == (1, {"a01": [22.5, None]}, {"c1": 18})
    assert [point["quality"] for point in result["points"]] == ["good", "bad", "good"]
    assert "a01 inlet 2 (gw, input 130): the device says that it has no reading" in err


@pytest.mark.parametrize(
    ("rack", "cure"),
    [
        ("{inlets: {input: 100}}", "`scale: 0.1` gives 22.5 °C"),
        ("{inlets: {input: 100, scale: 0.01}}", "`scale: 0.1` gives 22.5 °C"),
        ("{inlets: {input: 110, scale: 0.1}}", "`unit: F` gives 22.5 °C"),
        ("{inlets: {input: 100, scale: 0.1, unit: F}}", "`unit: C` gives 22.5 °C"),
        ("{inlets: {input: 110}}", "`scale: 0.1, unit: F` gives 22.5 °C"),
        ("{inlets: {input: 101, scale: 0.1}}", "`input: 100` gives 22.5 °C"),
        ("{inlets: {input: 30101, scale: 0.1}}", "`input: 100` gives 22.5 °C"),
        ("{inlets: {holding: 100, scale: 0.1}}", "`input: 100` gives 22.5 °C"),
        ("{inlets: {input: 120, type: float32}}", "`word_order: little` gives 22.5 °C"),
        (GOOD[:-1] + ", power: {input: 120, type: float32}}", "`word_order: little` gives 22.5 kW"),
        (GOOD[:-1] + ", power: {input: 140}}", "`unit: W` gives 8 kW"),
        (
            "{inlets: [{input: 100, scale: 0.1}, {input: 101, scale: 0.1}]}",
            "`input: 100` gives 22.5 °C, but a01 inlet 1",
        ),
    ],
)
def test_the_usual_mistakes_get_their_cure_first(check, rack, cure):
    status, _, err = check(rack)
    assert status == 1
    assert f"Try: {cure}" in err


def test_an_unreachable_device_is_one_message(check, server):
    server.stop()
    status, out, err = check(GOOD, "--json")
    assert (status, json.loads(out)["inlet_c"]) == (1, {"a01": [None]})
    [message] = err.splitlines()
    assert "gw cannot be read" in message


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("model: gone.model", "Cannot read the model"),
        ("policy: ssp", "needs a thermal model"),
        ("policy: {name: fixed, warmth: 1}", "policy.warmth: no such option"),
    ],
)
def test_what_would_stop_the_daemon_starting(check, more, message):
    status, _, err = check(GOOD, more=more)
    assert status == 1
    assert message in err


def test_a_site_that_is_too_large_for_its_policy_is_refused_and_no_state_is_made(check, tmp_path):
    more = "".join(f"  r{number}: {GOOD}\n" for number in range(5000)) + "state_dir: state\n"
    status, _, err = check(GOOD, more=more)
    assert status == 1 and "The policy mpc cannot start: it takes at most 5,000 racks" in err
    assert check(GOOD, more=f"{more}policy: trim-respond")[0] == check(GOOD, more="state_dir: state")[0] == 0
    assert not (tmp_path / "state").exists()


def test_it_says_what_to_add_where_the_kind_of_cooling_is_unstated(check):
    assert "Add `cooling: dx` or `cooling: chilled-water`" in check(GOOD)[1]
    assert "cooling:" not in check(GOOD, more="cooling: dx")[1]


def test_it_says_what_to_add_where_a_units_size_is_unstated(check):
    said = check(GOOD)[1]
    assert "The size of c1 is a guess" in said and "Add `airflow_m3s` and `fan_kw` from" in said


@pytest.mark.parametrize(("raw", "kw"), [(32767, None), (65535, None), (32766, 32.766)])
def test_a_meters_full_register_is_no_reading(check, server, raw, kw):
    server.set("input", 130, raw)
    _, out, _ = check("{inlets: [{input: 100, scale: 0.1}], power: {input: 130, unit: W}}", "--json")
    assert json.loads(out)["rack_kw"] == {"a01": kw}

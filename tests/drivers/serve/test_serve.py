import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from coolward.daemon.cli import main
from coolward.drivers.modbus.config import ModbusPoint
from coolward.drivers.serve.command import PROTOCOLS
from coolward.drivers.serve.site_files import save
from coolward.plugins import DeviceError
from support.live_site import PLUGIN_PATH
from support.modbus_server import wait_until

COOLWARD = Path(sys.executable).with_name("coolward")
FREE_PORTS = [f"--{name}-port=0" for name in PROTOCOLS]


@contextlib.contextmanager
def coolward(*words):
    with subprocess.Popen([COOLWARD, *map(str, words)], stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


@contextlib.contextmanager
def serving(folder, *flags):
    with coolward("sim", "serve", "--json", "-o", folder, *FREE_PORTS, *flags) as process:
        yield {name: Path(path) for name, path in json.loads(process.stdout.readline())["sites"].items()}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("paper"), "--speed", 600) as sites:
        yield sites


def fan_pct(site):
    """The first unit's, asked for by hand."""
    keys = yaml.safe_load(site.read_text())
    address = keys["cracs"]["crac1"]["fan_setpoint"]["holding"]

    def read():
        with socket.create_connection(("127.0.0.1", keys["devices"]["modbus"]["port"])) as connection:
            connection.sendall(bytes([0, 1, 0, 0, 0, 6, 1, 3, 0, address, 0, 1]))
            return connection.recv(11)[-1]

    return read


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_the_daemon_controls_the_room_and_hands_it_back(sites, protocol):
    site, fan = sites[protocol], fan_pct(sites["modbus"])
    site.write_text(site.read_text() + "http: {listen: '127.0.0.1:0'}\n")
    assert fan() == 100
    with coolward("run", "-c", site, "--policy", "trim-respond"):
        wait_until(lambda: fan() < 98, 120)
    assert fan() == 100


def test_the_mixed_site_uses_each_protocol_and_checks_clean(sites):
    assert {"modbus", "opcua"} <= yaml.safe_load(sites["mixed"].read_text())["devices"].keys()
    assert main(["check", "-c", str(sites["mixed"])]) == 0


async def test_a_setpoint_stays_in_its_range_and_there_is_none_past_the_last(sites, connect):
    site = yaml.safe_load(sites["modbus"].read_text())
    link = connect(site["devices"]["modbus"] | {"timeout_s": 20})
    assert await link.write(ModbusPoint(holding=0, type="int16", write_function=16), -50) == 180
    with pytest.raises(DeviceError, match="no such address"):
        await link.write(ModbusPoint(holding=8), 200)


@pytest.mark.slow
def test_a_hall_with_every_kind_of_unit_plays_a_scenario(tmp_path, capsys):
    flags = "--room", "hall:16x4+mixed", "--scenario", "sensor-dropout:at_h=0", "--speed", 10
    with serving(tmp_path, *flags) as sites:
        missing = []
        for protocol in ("modbus", "opcua"):
            assert main(["check", "-c", str(sites[protocol]), "--json"]) == 1
            missing.append(np.isnan(np.array(list(json.loads(capsys.readouterr().out)["inlet_c"].values()), float)))
    assert 0 < missing[0].mean() < 1
    assert (missing[0] == missing[1]).all()


@pytest.fixture(scope="module")
def colocation(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("colocation"), "--room", "hall:36x12+colocation", "--speed", 100) as sites:
        yield sites


def levers(site, capsys):
    """The floor's pressure, the water, and how many units are told to run, from a `check` that has to pass."""
    assert main(["check", "-c", str(site), "--json"]) == 0
    read = {each["name"]: each["value"] for each in json.loads(capsys.readouterr().out)["points"]}
    commands = sum(value for name, value in read.items() if name.endswith("run command"))
    return read["floor pressure setpoint"], read["water supply setpoint"], commands


def steer_and_hand_back(site, capsys, monkeypatch):
    site.write_text(site.read_text() + "http: {listen: '127.0.0.1:0'}\n")
    monkeypatch.setenv("PYTHONPATH", PLUGIN_PATH)
    assert levers(site, capsys) == (20, 7, 4)
    with coolward("run", "-c", site, "--policy", "leanest"):
        wait_until(lambda: (now := levers(site, capsys))[0] < 20 and now[1] > 7 and now[2] < 4, 120)
    assert levers(site, capsys) == (20, 7, 4)


@pytest.mark.slow
def test_the_sample_colocation_hall_runs_over_bacnet_from_check_to_a_hand_back(colocation, capsys, monkeypatch):
    assert main(["sample", "colocation"]) == 0
    sample, served = yaml.safe_load(capsys.readouterr().out), yaml.safe_load(colocation["bacnet"].read_text())
    sample["devices"]["bms"]["port"] = served["devices"]["bacnet"]["port"]
    sample |= {key: served[key] for key in ("mode", "state_dir", "poll_interval_s", "control_interval_s", "limits")}
    sample["limits"]["settle_s"] = 10  # a hand-back waits this long, and takes several polls of the whole hall
    (site := colocation["bacnet"].with_name("sample.yaml")).write_text(yaml.dump(sample | {"poll_interval_s": 0.5}))
    steer_and_hand_back(site, capsys, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["modbus", "opcua", "snmp", "mixed"])
def test_every_lever_is_steered_and_handed_back_over_each_protocol(colocation, protocol, capsys, monkeypatch):
    steer_and_hand_back(colocation[protocol], capsys, monkeypatch)


def test_a_port_in_use_is_named_with_the_remedy(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--modbus-port={taken.getsockname()[1]}"
        assert main(["sim", "serve", "--room", "hall:8x2", "-o", str(tmp_path), *FREE_PORTS, port]) == 1
    assert "already in use. Give another with --modbus-port" in capsys.readouterr().err


def test_an_edited_site_file_is_kept(tmp_path):
    path = tmp_path / "modbus.yaml"
    assert [save({"name": "a"}, path) for _ in range(2)] == [None, None]
    path.write_text("edited")
    assert save({"name": "a"}, path).read_text() == "edited"

"""`check` refuses points that cannot be right, on every protocol."""

import json

import pytest

from coolward.daemon.cli import main
from support.bacnet_peer import AMPERES, CELSIUS, PERCENT, bacnet_peer
from support.modbus_server import ModbusServer
from support.peers import free_port, node_opcua
from support.snmpd import BASE, Snmpd

HUMIDITY, KILOWATTS = 29, 48
RANGE = {"min_c": 16, "max_c": 25, "fallback_c": 18}
MODES = ["Off", "On", "Standby"]


@pytest.fixture(scope="module")
def devices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    with (
        ModbusServer() as modbus,
        bacnet_peer() as bacnet,
        node_opcua(folder) as opcua,
        Snmpd(folder, {f"{BASE}.1.0": 1, f"{BASE}.2.0": 0}) as snmp,
    ):
        modbus.set("holding", 0, 18)
        modbus.set("input", 0, 22, 22, 1, 2, 44000)
        for number, units in enumerate([CELSIUS, HUMIDITY, KILOWATTS, PERCENT, AMPERES], 1):
            bacnet.put(f"analog-value:{number}", value=22, units=units)
        bacnet.put("binary-input:1", type="ENUMERATED", value=1, states=["Inactive", "Active"])
        bacnet.put("binary-input:2", type="ENUMERATED", value=0, states=["Alarm", "Normal"])
        bacnet.put("multi-state-input:1", type="UNSIGNED_INTEGER", value=2, states=MODES)
        bacnet.put("multi-state-value:1", type="UNSIGNED_INTEGER", value=1, states=MODES)
        bacnet.put("multi-state-input:2", type="UNSIGNED_INTEGER", value=2)
        opcua("start", {"port": (port := free_port())})
        variables = {
            "x/c": {"value": 22, "unit": "degree_celsius", "readOnly": True},
            "x/rh": {"value": 22, "unit": "%RH"},
            "x/w": {"value": 250, "unit": "watt"},
            "x/on": {"value": True, "type": "Boolean"},
            "x/mode": {"value": 1, "states": ["Running", "Stopped"]},
        }
        opcua("tree", "urn:x", variables)
        url = f"opc.tcp://127.0.0.1:{port}"
        yield {
            "modbus": modbus.device(timeout_s=20),
            "bacnet": bacnet.device(),
            "opcua": {"driver": "opcua", "url": url, "security": "none", "timeout_s": 20},
            "snmp": snmp.v2c(),
        }
        assert (modbus.writes, bacnet.requests("write"), opcua("writes")) == ([], [], [])


def modbus(**keys):
    return {"device": "modbus", **keys}


def bacnet(name, **keys):
    return {"device": "bacnet", "object": name, **keys}


def opcua(name, **keys):
    return {"device": "opcua", "node": f"nsu=urn:x;s=x/{name}", **keys}


def snmp(**keys):
    return {"device": "snmp", "oid": f"{BASE}.1.0", **keys}


@pytest.fixture
def check(devices, tmp_path, capsys):
    def check(key, point, mode="control"):
        unit, rack = (
            {"supply_setpoint": modbus(holding=0) | RANGE, "return": modbus(input=1)},
            {"inlets": modbus(input=0)},
        )
        site = {"mode": mode, "policy": "fixed", "devices": devices, "cracs": {"c1": unit}, "racks": {"a01": rack}}
        owner = (
            rack
            if key in ("inlets", "power", "humidity")
            else site.setdefault("interlocks", {})
            if key == "fire"
            else unit
        )
        owner |= {key: point} | ({"running": modbus(input=2)} if key == "run_command" else {})
        (tmp_path / "site.yaml").write_text(json.dumps(site))
        return main(["check", "-c", str(tmp_path / "site.yaml")]), *capsys.readouterr()

    return check


FAN = {"min_pct": 20, "max_pct": 100, "fallback_pct": 100}


@pytest.mark.parametrize(
    ("key", "point", "message"),
    [
        ("inlets", bacnet("AV2"), "in %RH, which is not a temperature"),
        ("inlets", bacnet("AV2", unit="C"), "in %RH, which is not a temperature"),
        ("inlets", bacnet("AV3"), "in kW, which is not a temperature"),
        ("inlets", bacnet("AV4"), "in %, which is not a temperature"),
        ("inlets", bacnet("MSI1", scale=10), "it is a status, with the states 1 Off, 2 On"),
        ("power", bacnet("AV1"), "in C, which is not a power"),
        ("humidity", bacnet("AV1"), "in C, which is not a humidity"),
        ("fan_setpoint", bacnet("AV2") | FAN, "in %RH, which is not a percentage"),
        ("supply_setpoint", bacnet("AV3") | RANGE | {"readback": bacnet("AV1")}, "in kW"),
        (
            "running",
            bacnet("MSI1"),
            "never show stopped, since its states are 1 Off, 2 On, 3 Standby. Try: `on_when: [2]`",
        ),
        ("running", bacnet("MSI2"), "never show stopped"),
        ("running", bacnet("MSI1", on_when=[1, 2, 3]), "never show stopped"),
        ("running", bacnet("MSI1", on_when=[1]), "its state 2, 'On', would not count as running"),
        ("running", bacnet("BI1", on_when=[2]), "never show running"),
        ("running", bacnet("AV1"), "in C, so it is not a status"),
        ("run_command", bacnet("MSV1"), "does not take 1 to run"),
        ("fire", bacnet("MSI1", on_when=[0]), "never show on"),
        ("fire", bacnet("BI2"), "its state 0, 'Alarm', would not count as on. Try: `on_when: [0]`"),
        ("inlets", opcua("rh"), "in %RH, which is not a temperature"),
        ("inlets", opcua("on", scale=22), "it is a status"),
        ("power", opcua("w"), "Try: `unit: W`"),
        ("running", opcua("mode"), "'Running', would not count as running. Try: `on_when: [0]`"),
        ("supply_setpoint", opcua("c") | RANGE, "lets nobody write"),
        ("running", modbus(input=2, bit=0, on_when=[2]), "never show running"),
        ("running", modbus(input=2, invalid=[0]), "0 is listed as `invalid`"),
        ("fire", modbus(input=2, on_when=[-1]), "never show on"),
        ("power", modbus(input=2, bit=0), "it is a status"),
        ("inlets", modbus(input=4, scale=0.0005), "never read more than 32.77 °C"),
        ("inlets", modbus(holding=0), "a01 inlet 1 has this address too"),
        ("humidity", modbus(input=0), "a01 inlet 1 has this address too"),
        ("supply", modbus(input=1), "c1 supply has this address too"),
    ],
)
def test_what_cannot_be_right_is_refused(check, key, point, message):
    status, out, err = check(key, point)
    assert (status, out.count(" wrong: ")) == (1, 1), err
    assert message in err


@pytest.mark.parametrize(
    ("key", "point"),
    [
        ("inlets", bacnet("AV1")),
        ("inlets", bacnet("AV5", unit="C")),
        ("inlets", bacnet("AV4", unit="C")),
        ("humidity", bacnet("AV4")),
        ("running", bacnet("MSI1", on_when=[2])),
        ("running", bacnet("MSI1", on_when=[2, 3])),
        ("running", bacnet("MSI2", on_when=[2])),
        ("running", bacnet("AV3")),
        ("fire", bacnet("BI1", on_when=[0])),
        ("power", opcua("w", unit="W")),
        ("power", opcua("w", scale=0.001)),
        ("running", opcua("on")),
        ("running", snmp(on_when=[1])),
        ("fire", snmp(oid=f"{BASE}.2.0")),
        ("running", modbus(input=3)),
    ],
)
def test_what_may_be_right_passes(check, key, point):
    status, _, err = check(key, point)
    assert (status, err) == (0, "")


@pytest.mark.parametrize(
    ("key", "point", "note"),
    [
        ("supply_setpoint", opcua("c") | RANGE, "the device lets nobody write"),
        ("running", snmp(), "if its MIB counts states from 1"),
        ("running", modbus(input=3), "only 0 would mean stopped"),
    ],
)
def test_what_is_only_noted_in_shadow_mode(check, key, point, note):
    status, out, _ = check(key, point, "shadow")
    assert status == 0
    assert f"good: {note}" in out

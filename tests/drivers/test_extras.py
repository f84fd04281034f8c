"""What BACnet and SNMP share: their keys, their install command, and a site that mixes all four."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from pydantic import ValidationError

from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.operator import control_socket
from coolward.drivers.bacnet.config import BacnetDevice, BacnetPoint
from coolward.drivers.serve.command import PROTOCOLS
from coolward.drivers.snmp.config import SnmpDevice, SnmpPoint
from coolward.plugins import Registry
from coolward.plugins.testing.command import coolward, daemon, wait_until
from support.live_site import COOLWARD
from support.shared import ROOT

MANUAL = (ROOT / "docs/reference/bacnet-snmp.md").read_text()
BACNET = {"driver": "bacnet", "host": "127.0.0.1"}
SNMP = {"driver": "snmp", "host": "127.0.0.1", "version": 3, "credentials": "pdu"}


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (BacnetDevice, BACNET | {"host": "127.0.0.1:47808"}, "goes under `port`"),
        (BacnetDevice, BACNET | {"host": "255.255.255.255"}, "never broadcasts"),
        (BacnetDevice, BACNET | {"priority": 8}, "operator's override"),
        (BacnetDevice, BACNET | {"network": 5}, "both `network` and `mac`"),
        (BacnetDevice, BACNET | {"network": 65535, "mac": 1}, "less than or equal to 65534"),
        *((BacnetDevice, BACNET | {"network": 5, "mac": mac}, "from 0 to 254") for mac in (255, "255", "", "ff")),
        *((BacnetPoint, {"object": name}, "TYPE:INSTANCE") for name in ("analog-input", "device:1", "AI4194303")),
        (SnmpDevice, SNMP | {"version": 1}, "'2c' or '3'"),
        (SnmpDevice, SNMP | {"version": "2c", "auth": "SHA"}, "has no `auth`"),
        (SnmpDevice, SNMP | {"community": "public"}, "belongs in the file"),
        *((SnmpPoint, {"oid": oid}, "snmpwalk -On") for oid in ("SNMPv2-MIB::sysUpTime.0", "1.3..6", "1.3.6.")),
    ],
)
def test_a_mistake_is_refused_with_its_cure(model, keys, message):
    with pytest.raises(ValidationError, match=message):
        model(**keys)


def test_keys_are_taken_as_other_tools_spell_them():
    for typed in "AV3", "av:3", "AV-3", "analogValue 3", "ANALOG_VALUE:03", "analog-value,3", "Analog Value 3":
        assert BacnetPoint(object=typed).location == "analog-value:3"
    for typed in ".1.3.6.1.0", "iso.3.6.1.0", " 1.3.06.1.0 ":
        assert SnmpPoint(oid=typed).location == "1.3.6.1.0"
    device = SnmpDevice(**SNMP | {"version": "v3", "auth": "sha256", "privacy": "AES128"})
    assert (device.version, device.auth, device.privacy) == ("3", "SHA-256", "AES")


@pytest.mark.parametrize("model", [BacnetDevice, BacnetPoint, SnmpDevice, SnmpPoint])
def test_every_key_is_in_a_table_of_the_manual(model):
    first_cells = "".join(re.findall(r"^\|([^|]*)\|", MANUAL, re.MULTILINE))
    own = model.model_fields.keys() - model.__base__.model_fields.keys()
    assert [key for key in own if f"`{key}`" not in first_cells] == []


def test_without_the_extras_a_site_gets_the_install_command(tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text(yaml.safe_dump({"name": "hall", "devices": {"bms": BACNET, "pdu": SNMP}}))
    uninstalled = "import sys; sys.modules.update(bacpypes3=None, pysnmp=None)"
    program = f"{uninstalled}; from coolward.daemon.cli import main; main(['plugins']); sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", program, "check", "-c", site], capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install '.[bacnet]'" in done.stderr
    assert "pip install '.[snmp]'" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_mpc_runs_one_site_over_all_four_protocols(tmp_path):
    ports = [f"--{name}-port=0" for name in PROTOCOLS]
    command = [COOLWARD, "sim", "serve", "--json", "--room", "hall:8x4", "--speed", "100", "-o", tmp_path, *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as room:
        try:
            room.stdout.readline()
            site, path = yaml.safe_load((tmp_path / "mixed.yaml").read_text()), tmp_path / "mpc.yaml"
            assert [unit["device"] for unit in site["cracs"].values()] == ["modbus", "opcua", "bacnet", "snmp"]
            site |= {"http": {"listen": "127.0.0.1:0"}}
            with daemon(site, path) as wait_for_log:
                wait_for_log('"running"')

                def every_fan_has_slowed():
                    status = control_socket.ask(tmp_path / "state", "status")
                    assert status["policy"] == "mpc"
                    return all((unit["setpoints"]["fan"]["live"] or 100) < 100 for unit in status["cracs"])

                wait_until(every_fan_has_slowed, "mpc to slow every fan")
            coolward("release", "-c", path)
            points = json.loads(coolward("check", "-c", path, "--json"))["points"]
            assert [point["value"] for point in points if point["name"].endswith("fan setpoint")] == [100] * 4
        finally:
            room.terminate()


def test_the_manuals_site_loads(tmp_path):
    (tmp_path / "site.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert load_site(tmp_path / "site.yaml", Registry()).wiring.devices.keys() == {"bms", "mstp-7", "pdu-a01"}

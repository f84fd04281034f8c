import re

import pytest
from pydantic import ValidationError

from coolward.drivers.modbus.config import ModbusDevice, ModbusPoint
from coolward.drivers.opcua.config import OpcUaDevice, OpcUaPoint
from coolward.plugins import DeviceConfig, PointConfig
from support.shared import ROOT

MANUAL = (ROOT / "docs/reference/drivers.md").read_text()
MODBUS = {"driver": "modbus", "host": "127.0.0.1"}
OPCUA = {"driver": "opcua", "url": "opc.tcp://127.0.0.1:4840", "security": "none"}


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (ModbusDevice, {"driver": "modbus"}, "either `host`"),
        (ModbusDevice, MODBUS | {"serial": "ttyUSB0"}, "either `host`"),
        (ModbusDevice, MODBUS | {"host": "127.0.0.1:502"}, "a port goes under `port`"),
        (ModbusDevice, MODBUS | {"framing": "rtu", "unit_id": 0}, "every device on the line"),
        (ModbusPoint, {}, "one of `input`"),
        (ModbusPoint, {"input": 0, "holding": 0}, "one of `input`"),
        (ModbusPoint, {"input": 65535, "type": "float32"}, "past the last register"),
        (ModbusPoint, {"holding": 400023}, "wire address is 22"),
        (ModbusPoint, {"coil": 0, "type": "float32"}, "a single bit"),
        (ModbusPoint, {"input": 0, "type": "int32", "bit": 1}, "one register"),
        (ModbusPoint, {"holding": 0, "type": "int32", "write_function": 6}, "half of a"),
        (ModbusPoint, {"holding": 0, "write_function": 3}, "6 or 16"),
        (ModbusPoint, {"holding": 0, "bits": 8}, "first and last bit"),
        (ModbusPoint, {"holding": 0, "bits": [8, 16]}, "0 to 15"),
        (ModbusPoint, {"holding": 0, "bits": [0, 7], "type": "float32"}, "picks from an integer"),
        (ModbusPoint, {"holding": 0, "scale_at": 1}, "go together"),
        (ModbusPoint, {"coil": 0, "scale_at": 1, "scale_is": "factor"}, "no scale"),
        (OpcUaDevice, {"driver": "opcua", "url": OPCUA["url"]}, "security\n  Field required"),
        (OpcUaDevice, OPCUA | {"url": "127.0.0.1:4840"}, "opc.tcp://HOST:PORT"),
        (OpcUaDevice, OPCUA | {"url": "opc.tcp://me:word@127.0.0.1"}, "belong in a file"),
        (OpcUaDevice, OPCUA | {"credentials": "user"}, "needs encryption"),
        (OpcUaDevice, OPCUA | {"security": "Basic256Sha256"}, "needs `server_certificate`"),
        *((OpcUaPoint, {"node": node}, "not a node id") for node in ("A01", "ns=2", "i=4294967296", "ns=2;g=x")),
    ],
)
def test_a_mistake_is_refused_with_its_cure(model, keys, message):
    with pytest.raises(ValidationError, match=message):
        model(**keys)


def test_the_usual_port_is_assumed():
    assert OpcUaDevice(**OPCUA | {"url": "opc.tcp://127.0.0.1/bms"}).url == "opc.tcp://127.0.0.1:4840/bms"


def test_alternatives_cover_the_usual_slips():
    found = ModbusPoint(holding=40003, type="float32", scale=2).alternatives()
    assert list(found) == ["word_order: little", "holding: 2", "holding: 40002", "holding: 40004", "input: 40003"]
    assert found["input: 40003"] == ModbusPoint(input=40003, type="float32", scale=2)


@pytest.mark.parametrize("model", [ModbusDevice, ModbusPoint, OpcUaDevice, OpcUaPoint])
def test_every_key_is_in_a_table_of_the_manual(model):
    """Those that all drivers share are in the site file's reference, which has its own test."""
    first_cells = "".join(re.findall(r"^\|([^|]*)\|", MANUAL, re.MULTILINE))
    own = model.model_fields.keys() - {*DeviceConfig.model_fields, *PointConfig.model_fields}
    assert [key for key in own if f"`{key}`" not in first_cells] == []

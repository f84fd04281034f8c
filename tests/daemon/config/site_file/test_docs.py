import re

import pytest

from coolward.daemon.config.operator_settings import OperatorSettings
from coolward.daemon.config.site_file import keys
from coolward.daemon.config.site_file.problems import keys_of
from coolward.plugins import DeviceConfig, Limits, PointConfig
from support.shared import ROOT
from support.site_files import ONE_CRAC, ONE_DEVICE

PAGE = (ROOT / "docs/reference/site-file.md").read_text(encoding="utf-8")
MODELS = [
    *(keys.SiteKeys, keys.CracKeys, keys.RackKeys, keys.HeartbeatKeys, keys.PointListKeys, keys.ProfileKeys),
    *keys.HALL_KEYS.values(),
    *keys.SHARED_KEYS.values(),
    *keys.SETPOINT_KEYS.values(),
]


def test_every_key_is_documented():
    names = {key for model in (*MODELS, Limits, OperatorSettings, DeviceConfig, PointConfig) for key in keys_of(model)}
    assert {name for name in names if f"`{name}`" not in PAGE} == set()


def test_every_modbus_profile_is_documented(registry):
    profiles = [
        name for name, path in registry.offers("profiles").items() if "driver: modbus" in path.read_text("utf-8")
    ]
    assert [name for name in profiles if f"`{name}`" not in PAGE] == []


def test_the_examples_load(load, tmp_path):
    assert [len(load(text).site.racks) for text in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)] == [1, 2]
    [points] = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "racks.csv").write_text(points, encoding="utf-8")
    assert load(ONE_DEVICE + ONE_CRAC + "point_lists: racks.csv").site.racks[0].inlets == 2


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_a_sample_is_harmless_and_loads_with_its_optional_keys_too(load, protocol):
    text = (ROOT / f"etc/site-{protocol}.yaml").read_text(encoding="utf-8")
    hall = load(text)
    assert hall.mode == "shadow"
    assert all("127.0.0.1" in device.model_dump_json() for device in hall.wiring.devices.values())
    full = re.sub(r"(?m)^( *)# (?!point_lists)(?=[a-z\d_]+: )", r"\1", text).replace(": none", ": Basic256Sha256")
    assert len(load(full).wiring.inputs) > len(hall.wiring.inputs)

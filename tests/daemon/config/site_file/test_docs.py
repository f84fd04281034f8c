"""The site file's reference against the models that load it, and the samples."""

import re

import pytest
import yaml
from pydantic import BaseModel

from coolward.daemon.config import operator_settings as operator
from coolward.daemon.config.local_time import Rate
from coolward.daemon.config.site_file import keys
from coolward.plugins import DeviceConfig, Limits, PointConfig, ServerFans
from coolward.plugins.catalogue import Equipment
from support.shared import ROOT
from support.site_files import ONE_CRAC, ONE_DEVICE, ONE_RACK

PAGE = (ROOT / "docs/reference/site-file.md").read_text(encoding="utf-8")
MODELS = {
    "The hall": [keys.SiteKeys, operator.OperatorSettings],
    "`limits`": [Limits],
    "`server_fans`": [ServerFans],
    **{f"`{equipment}`": [model] for equipment, model in keys.HALL_KEYS.items()},
    "`http`": [operator.Http],
    "`tls`": [operator.Tls],
    "`history`": [operator.Retention],
    "`trial`": [operator.Trial],
    "`tariff`": [operator.Tariff],
    "Rates": [Rate],
    "Destinations": [operator.Destination, operator.Webhook],
    "Devices": [DeviceConfig],
    "Points": [PointConfig],
    "Units": [keys.CracKeys],
    "Setpoints": list(keys.SETPOINT_KEYS.values()),
    "Heartbeats": [keys.HeartbeatKeys],
    "Racks": [keys.RackKeys],
    "Groups": [keys.SHARED_KEYS[Equipment.GROUP]],
    "The chilled water": [keys.SHARED_KEYS[Equipment.WATER]],
    "Watched equipment": [keys.SHARED_KEYS[Equipment.WATCHED]],
    "Profiles": [keys.ProfileKeys],
    "Point lists": [keys.PointListKeys],
}
# The loader itself takes these keys, requires them or gives them a default. The tests below try each.
BESIDE_A_POINT = {"device", "profile", "point"}
REQUIRED_BY_THE_LOADER = {"The hall": {"devices", "cracs", "racks"}, "Racks": {"inlets"}}
FILLED_BY_THE_LOADER = {"cop"}


def documented_defaults():
    """By heading and key. A row may give several keys, with one default for all or one for each."""
    tables = {}
    for heading, section in re.findall(r"(?ms)^#+ (.*?)\n(.*?)(?=^#|\Z)", PAGE):
        if table := re.search(r"\| Key \| Default \| Meaning \|\n.*\n((?:\|.*\n)+)", section):
            tables[heading] = {}
            for row in table[1].splitlines():
                names, cell = re.findall(r"`(\w+)`", row.split("|")[1]), row.split("|")[2].strip()
                defaults = [each.strip("`") for each in re.findall(r"`[^`]+`|[^\s,]+", cell)] or [""]
                tables[heading] |= zip(names, defaults * len(names) if len(defaults) == 1 else defaults, strict=True)
    return tables


DOCUMENTED = documented_defaults()


def fields_under(heading):
    models = MODELS[heading]
    return {field.alias or name: (model, name) for model in models for name, field in model.model_fields.items()}


def as_loaded(model, name, typed):
    """A path, a list or a span of time is not held as it is typed."""
    return getattr(model.__pydantic_validator__.validate_assignment(model.model_construct(), name, typed), name)


def test_every_table_of_keys_has_its_models():
    assert DOCUMENTED.keys() == MODELS.keys()


@pytest.mark.parametrize("heading", MODELS)
def test_the_documented_keys_are_those_that_load(heading):
    assert DOCUMENTED[heading].keys() == fields_under(heading).keys() | (
        BESIDE_A_POINT if heading == "Points" else set()
    )


@pytest.mark.parametrize("heading", MODELS)
def test_the_documented_defaults_are_those_in_force(heading):
    for key, (model, name) in fields_under(heading).items():
        field, documented = model.model_fields[name], DOCUMENTED[heading][key]
        default = field.get_default(call_default_factory=True)
        if field.is_required() or key in REQUIRED_BY_THE_LOADER.get(heading, ()):
            assert documented == "required", key
        elif default in (None, "", (), {}) or isinstance(default, BaseModel):
            assert documented == "" or key in FILLED_BY_THE_LOADER, key
        else:
            typed = yaml.safe_load(documented)
            assert typed == default or as_loaded(model, name, typed) == default, key


def test_what_the_loader_requires_or_fills_in(load, refusal):
    sections = {"devices": ONE_DEVICE, "cracs": ONE_CRAC, "racks": ONE_RACK}
    assert list(load("".join(sections.values())).site.cop) == yaml.safe_load(DOCUMENTED["The hall"]["cop"])
    for missing in REQUIRED_BY_THE_LOADER["The hall"]:
        assert missing in refusal("".join(text for key, text in sections.items() if key != missing))
    assert "inlets" in refusal(ONE_DEVICE + ONE_CRAC + "racks: {a01: {row: A}}")


def test_every_signal_of_the_hall_is_named_for_point_lists():
    [row] = re.findall(r"(?m)^\| `signal` \|.*", PAGE)
    assert [signal for equipment in keys.HALL_KEYS for signal in equipment.points if f"`{signal}`" not in row] == []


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

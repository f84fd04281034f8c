"""The manual's room file and plant work as printed."""

import re

import pytest

from coolward.daemon.cli import main
from coolward.sim.models.dataset import read_samples
from coolward.sim.room_file.schema import Room, Row, Tiles, Unit
from support.shared import ROOT

MANUAL = (ROOT / "docs/develop/rooms.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def sampled(room, folder):
    assert main(["sim", "sample", "--room", room, "--cases", "10", "-o", str(folder / "data.csv")]) == 0
    return read_samples(folder / "data.csv")


def test_the_room_file_makes_a_hall(tmp_path):
    (tmp_path / "my-hall.yaml").write_text(example("yaml"))
    samples = sampled(str(tmp_path / "my-hall.yaml"), tmp_path)
    assert samples.inlet_c.shape == (10, 36)
    assert (samples.conditions.fan_pct[:, 1] == 100).all()


def test_the_plant_is_found_through_its_entry_point(tmp_path, monkeypatch):
    plugins = (ROOT / "docs/develop/plugins.md").read_text(encoding="utf-8")
    (tmp_path / "my_room.py").write_text(re.search(r"my_room.py`\s+```python\n(.*?)```", plugins, re.DOTALL)[1])
    (installed := tmp_path / "my_room-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my-room\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[coolward]\nmy-room = my_room\n")
    monkeypatch.syspath_prepend(tmp_path)
    samples = sampled("my-room", tmp_path)
    given = samples.conditions
    rise_k = given.rack_kw.sum(axis=1) / (0.43 * given.fan_pct.sum(axis=1))
    assert samples.inlet_c[:, 2] == pytest.approx(given.supply_c.mean(axis=1) + 0.6 * rise_k, abs=0.01)


def test_every_key_of_a_room_file_is_described():
    assert not [key for model in (Room, Row, Tiles, Unit) for key in model.model_fields if f"`{key}`" not in MANUAL]

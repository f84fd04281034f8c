import re

import yaml

from coolward.daemon.bms_export.recording import read_recording
from coolward.daemon.config.operator_settings import OperatorSettings, Tariff, Trial
from coolward.plugins import Signal
from support.shared import ROOT

PAGE = (ROOT / "docs/operate/savings.md").read_text(encoding="utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_example_shows_every_key():
    keys = yaml.safe_load(example("yaml"))
    assert OperatorSettings(trial=keys["trial"], tariff=keys["tariff"]).trial == Trial()
    assert (set(keys["trial"]), set(keys["tariff"])) == (set(Trial.model_fields), set(Tariff.model_fields))


def test_the_example_mapping(tmp_path):
    (tmp_path / "points.csv").write_text(example("csv"))
    (tmp_path / "trends.csv").write_text("Time,AHU1.SAT,A01.Top,UPS.Output\n2026-03-14 10:00,59,77,120\n")
    recording = read_recording([tmp_path / "trends.csv"], tmp_path / "points.csv", None)
    signals = (Signal.SUPPLY, Signal.INLET, Signal.IT_POWER)
    assert [recording.columns(signal).item() for signal in signals] == [15, 25, 120]

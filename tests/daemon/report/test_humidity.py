"""Inlet humidity, from the polls through history's roll-ups to the report."""

import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from coolward.daemon.cli import main
from coolward.daemon.history import store
from coolward.daemon.history.reader import HumidityRecord, read_humidity
from coolward.daemon.history.recorder import Recorder
from coolward.plugins import Limits, Rack
from support.operator import EPOCH, make_installation, make_poll, make_site
from support.released import V1, recorded, released_site

NAN = np.nan


def hall(*names, **limits):
    racks = [Rack(name=name, inlets=2, redline_c=27, humidity_min_pct=20 if name == "tape" else None) for name in names]
    return make_site(poll_interval_s=60, limits=Limits(**limits)).model_copy(update={"racks": tuple(racks)})


def record(folder, site, minutes, start_s=0, **operator):
    """`minutes` has each minute's humidity, racks × inlets."""
    with closing(Recorder(folder, make_installation(folder, site, **operator))) as recorder:
        for minute, inlet_pct in enumerate(minutes, 1):
            recorder.add(make_poll(site, start_s + 60 * minute, inlet_humidity_pct=np.array(inlet_pct, float)))
            if minute % 60 == 0:
                recorder.commit()
        recorder.commit()


@pytest.fixture
def report(tmp_path, capsys):
    def report(*words):
        assert main(["report", "-c", str(tmp_path / "site.yaml"), "-o", str(tmp_path / "r.html"), *words]) == 0
        return capsys.readouterr().out

    (tmp_path / "site.yaml").write_text((V1 / "site.yaml").read_text())
    return report


def test_a_report_gives_each_racks_extremes_and_minutes_outside_after_the_readings_have_expired(tmp_path, report):
    usual = [[45, NAN], [NAN, NAN], [40, 50], [45, 45]]
    dry = [[15, NAN], [NAN, NAN], [40, 50], [15, 45]]
    humid = [[NAN, NAN], [NAN, NAN], [40, 90.5], [45, 45]]
    minutes = [usual] * 55 + [dry] * 10 + [humid] * 30 + [usual] * 145
    record(tmp_path / "state", hall("dry", "bare", "<humid>", "tape"), minutes, history={"readings_days": 0.01})
    with store.reading(tmp_path / "state") as db:
        assert db.execute("SELECT min(at) FROM readings").fetchone()[0] > EPOCH + 95 * 60

    keys = "name", "min_pct", "max_pct", "lowest_pct", "highest_pct", "minutes_outside", "hours_read"
    rows = ("<humid>", 8, 70, 40, 90.5, 30, 4), ("tape", 20, 70, 15, 45, 10, 4), ("dry", 8, 70, 15, 45, 0, 3.5)
    assert json.loads(report("--json"))["humidity"] == [dict(zip(keys, row, strict=True)) for row in rows]
    text = report()
    assert "Inlet humidity: 15.0 to 90.5 %. Racks that were outside their limits: 2 of 3 read." in text
    assert "  tape: 15.0 to 45.0 %; 10.0 minutes outside 20 to 70 %.\n" in text
    table = (tmp_path / "r.html").read_text(encoding="utf-8").partition("Inlet humidity")[2]
    assert re.findall("<td>(.*?)</td>", table)[:6] == ["&lt;humid&gt;", "8 to 70", "40.0", "90.5", "30.0", "4.0 hours"]
    assert table.count('class="over"') == 2
    assert [rack.outside_s for rack in read_humidity(tmp_path / "state", since=EPOCH + 3600)] == [0, 1800, 300]


def test_a_reading_at_a_limit_is_inside(tmp_path):
    record(tmp_path, hall("a", "b", "c"), [[[8, 70], [7.9, 70], [8, 70.1]]])
    assert [rack.outside_s for rack in read_humidity(tmp_path)] == [0, 60, 60]


def test_each_minute_is_judged_by_the_limits_of_its_time_and_follows_its_rack(tmp_path):
    record(tmp_path, hall("a", "b"), [[[65, 75], [30, 30]]] * 2)
    record(tmp_path, hall("b", "a", humidity_max_pct=80), [[[85, 40], [75, 75]]] * 3, start_s=600)
    assert read_humidity(tmp_path) == [
        HumidityRecord("a", 8, 80, 65, 75, seen_s=300, outside_s=120),
        HumidityRecord("b", 8, 80, 30, 85, seen_s=300, outside_s=180),
    ]


def test_the_terminal_names_the_worst_racks_of_a_large_hall(tmp_path, report):
    record(tmp_path / "state", hall(*(f"r{rack}" for rack in range(25))), [[[45, 45]] * 24 + [[45, 95]]])
    lines = [line for line in report().splitlines() if line.startswith("  ")]
    assert (len(lines), lines[0][:6], lines[-1]) == (11, "  r24:", "  And 15 more.")


def test_a_hall_with_no_humidity_sensor_hears_nothing_of_it(tmp_path, report):
    record(tmp_path / "state", hall("a"), [[[NAN, NAN]]])
    assert "humidity:" not in report()
    assert "humidity" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_history_of_version_1_is_read_as_it_is_and_upgraded_when_it_is_written(tmp_path, report):
    def columns(folder):
        with store.reading(folder) as db:
            tables = [name for [name] in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            return {table: db.execute(f"PRAGMA table_info({table})").fetchall() for table in tables}

    path = released_site(tmp_path).with_name("state") / store.FILE_NAME
    assert json.loads(report("--json"))["humidity"] == []
    assert path.read_bytes() == (V1 / "state" / store.FILE_NAME).read_bytes()

    for folder in path.parent, tmp_path / "new":
        record(folder, hall("a01"), [[[90, NAN]]] * 3)
    found = json.loads(report("--json"))
    assert [(rack["name"], rack["minutes_outside"]) for rack in found["humidity"]] == [("a01", 3)]
    assert found["racks"][0] == recorded("report")["racks"][0]
    assert columns(path.parent) == columns(tmp_path / "new")
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (store.VERSION,)

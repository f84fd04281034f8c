import csv
import datetime as dt

import numpy as np
import openpyxl
import pytest

from coolward.daemon.bms_export.export import read_export
from coolward.daemon.bms_export.recording import read_recording
from coolward.daemon.bms_export.samples import read_trend_samples
from coolward.plugins import CoolwardError, Kind, Signal
from support.shared import shared

TIMES = [dt.datetime(2026, 3, 14) + dt.timedelta(minutes=15 * row) for row in range(12)]
SUPPLY_C = np.repeat([15.0, 20.0], 6)
POINTS = {"AHU1.SAT": SUPPLY_C * 1.8 + 32, "A01.Top": SUPPLY_C + 5.5, "A01.Low": SUPPLY_C + 1}
MAPPING = "Point,Rack,CRAC,Signal,Unit\nAHU1.SAT,,c1,Supply,°F\na01 top,a01,,inlet,\nA01.Low,a01,,inlet,\nOther,,,,\n"

WIDE = [["Timestamp", *POINTS], *zip(TIMES, *POINTS.values(), strict=True)]
LONG = [["Point Name", "Value", "Date", "Time"]] + [
    [name, value, f"{at:%m/%d/%Y}", f"{at:%I:%M %p}"]
    for name, values in POINTS.items()
    for at, value in zip(TIMES[::-1], values[::-1], strict=True)
]
PAIRED = [[cell for value in row[1:] for cell in (row[0], value)] for row in WIDE]


def seconds(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC).timestamp()


def save(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def samples(tmp_path):
    def samples(rows, mapping=MAPPING, name="export.csv"):
        (tmp_path / "map.csv").write_text(mapping, encoding="utf-8")
        return read_trend_samples([save(tmp_path / name, rows)], tmp_path / "map.csv")

    return samples


@pytest.mark.parametrize("name", ["export.csv", "export.xlsx"])
@pytest.mark.parametrize("rows", [WIDE, LONG, PAIRED], ids=["wide", "long", "paired"])
def test_every_shape_gives_the_same_steady_samples(samples, rows, name):
    found = samples(rows, name=name)
    assert (found.columns.cracs, found.columns.inlets) == (("c1",), ("a01_inlet_1", "a01_inlet_2"))
    steady_c = np.delete(SUPPLY_C, 6)[:, None]
    assert found.conditions.supply_c == pytest.approx(steady_c)
    assert found.inlet_c == pytest.approx(steady_c + np.array([5.5, 1]))


def test_setpoints_that_never_moved_teach_nothing(samples):
    with pytest.raises(CoolwardError, match="never moved"):
        samples(WIDE[:6])
    flickering = [[at, 59 + 2 * (row % 3 == 0), 22, 20] for row, at in enumerate(TIMES)]
    with pytest.raises(CoolwardError, match="never moved"):
        samples([WIDE[0], *flickering])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("°F", "", "too high for C"),
        ("°F", "kW", "is in kW, not C"),
        ("A01.Low", "A01.Lo", "line 4, Point: 'A01.Lo' names 0 points of the export"),
        ("Supply", "suply", "Did you mean supply?"),
        ("a01,,inlet", ",,", "--list-points"),
        (",c1,Supply,°F", ",,,", "needs each unit's supply"),
    ],
)
def test_a_wrong_mapping(samples, old, new, message):
    with pytest.raises(CoolwardError, match=message):
        samples(WIDE, MAPPING.replace(old, new))


def test_a_niagara_file_for_each_point(tmp_path):
    rows = [(0, "ok", "82,4"), (15, "fault", "0,0"), (30, "ok", "77,0")]
    body = "".join(
        f'15 oct 2026 12:{minute:02}:20 CST,{{ }},{{{status}}},"{value}"\n' for minute, status, value in rows
    )
    (tmp_path / "a.csv").write_text(
        f"\ufeffhistory:/Hall/Top\nTimestamp,Trend Flags,Status,Value (°F)\n{body}", "utf-8"
    )
    (tmp_path / "map.csv").write_text("point,rack,signal\nTop,a01,inlet\n")
    recording = read_recording([tmp_path / "a.csv"], tmp_path / "map.csv", None)
    assert (recording.at[0], recording.step_s) == (seconds(2026, 10, 15, 12, 0, 20), 900)
    np.testing.assert_equal(recording.columns(Signal.INLET)[:, 0], [28, np.nan, 25])


@pytest.mark.parametrize(
    ("header", "row", "values"),
    [
        ("Status,A,B", "fault,0,0", [np.nan, np.nan]),
        ("A,Status,B,Status", "22,ok,0,fault", [22, np.nan]),
        ("Value 1,Value 2", "22,On", [22, 1]),
    ],
)
def test_a_wide_export_loses_no_point_and_no_status(tmp_path, header, row, values):
    (tmp_path / "t.csv").write_text(f"Time,{header}\n2026-03-14 10:00,{row}\n")
    np.testing.assert_equal([trend.values()[0] for trend in read_export(tmp_path / "t.csv")], values)


@pytest.mark.parametrize(
    ("text", "message"), [("c1_supply_c,a_inlet_c\n18,22\n", "no column of times"), ("time,a\n1e30,22\n", "not a time")]
)
def test_other_numbers_are_not_taken_for_times(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(CoolwardError, match=message):
        read_export(tmp_path / "t.csv")


def test_a_setpoint_logged_on_change_holds_and_a_sensor_does_not(tmp_path):
    rows = [[at, "a01_inlet_c", 22] for at in TIMES] + [[TIMES[0], name, 18] for name in ("c1_supply_c", "c1_fan_pct")]
    recording = read_recording([save(tmp_path / "t.csv", [["time", "tag", "value"], *rows])], None, None)
    assert (recording.columns(Kind.FAN) == 18).all()
    assert np.isnan(recording.columns(Signal.SUPPLY)[:, 0]).tolist() == [False] * 5 + [True] * 7


def test_real_metasys():
    trends = read_export(shared("data/bms-exports/metasys.csv"))
    assert sum(np.isfinite(trend.values()).sum() for trend in trends) == 599
    first = trends[0]
    assert first.names[1] == "KW_A.Trend - Present Value (Trend1)"
    assert (first.at[0], first.values()[0], first.unit) == (seconds(2016, 1, 26, 4, 45), 36.68784, "kW")


def test_real_siemens_insight():
    trends = read_export(shared("data/bms-exports/siemens-insight.csv"))
    assert (len(trends), trends[0].names[0], trends[0].at[-1]) == (162, "EV.CUH2.V", seconds(2018, 1, 2, 3, 30))
    np.testing.assert_equal(np.array([trend.values() for trend in trends])[0, -2:], [57.14, np.nan])
    resaved = read_export(shared("data/bms-exports/siemens-insight-resaved.csv"))
    assert [trend.names[0] for trend in resaved[:2]] == ["CMC.328.RT", "CMC.328.SP"]
    np.testing.assert_equal([trend.values() for trend in resaved[:2]], [[25, 9, 20, 33, np.nan], [1] * 5])

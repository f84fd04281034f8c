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


def test_a_long_export_is_thinned_evenly(samples, monkeypatch):
    monkeypatch.setattr("coolward.daemon.bms_export.samples.MAX_READINGS", 12)
    found = samples(WIDE)
    assert found.conditions.supply_c[:, 0] == pytest.approx([15, 15, 15, 20, 20, 20])
    assert found.inlet_c[:, 1] == pytest.approx(found.conditions.supply_c[:, 0] + 1)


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


@pytest.fixture
def points(tmp_path):
    def points(text):
        (tmp_path / "t.csv").write_text(text.replace("@", "2026-03-14 10:0"), encoding="utf-8")
        return {trend.names[0]: (trend.values().tolist(), trend.unit) for trend in read_export(tmp_path / "t.csv")}

    return points


@pytest.fixture
def inlets(tmp_path):
    def inlets(*texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("@", "2026-03-14 10:0"), encoding="utf-8")
        racks = read_recording(paths, None, None).values[Signal.INLET]
        return {rack: own[0].tolist() for rack, own in racks.items()}

    return inlets


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Series;Time;Value\nhot;@0;29\ncold;@0;19\nhot;@5;30\ncold;@5;20", ["hot", "cold"]),
        ("Messstelle,Time,Wert\nhot,@0,29\ncold,@1,19\nhot,@5,30\ncold,@6,20", ["hot", "cold"]),
        ("Time,Name,Where,Value\n@0,T,hot,29\n@0,T,cold,19\n@5,T,hot,30\n@5,T,cold,20", ["T hot", "T cold"]),
        ("ID,Time,Channel,Value\n1,@0,7,29\n2,@0,8,19\n3,@5,7,30\n4,@5,8,20", ["7", "8"]),
        ("Time,Rack,Inlet\n@0,a,29\n@1,a,30\n@5,b,19\n@6,b,20", ["a Inlet", "b Inlet"]),
        ("Time,Where,T\n@0,hot,29\n@1,cold,19\n@5,hot,30\n@6,cold,20", ["hot T", "cold T"]),
        ("Time,a,b\nSerial,1234,5678\nUnit,°C,°C\n@0,29,19\n@5,30,20", ["a", "b"]),
        ("Time,Tag,Value,Mode\n@0,a,29,day\n@0,b,19,day\n@5,a,30,day\n@5,b,20,day", ["a", "b"]),
        ("a,,b,\nTime,Value,Time,Value\n@0,29,@1,19\n@5,30,@6,20", ["a Value", "b Value"]),
        (",a,b\nTime,Inlet,Inlet\n@0,29,19\n@5,30,20", ["a Inlet", "b Inlet"]),
        ("Time,a,a\n,top,low\nText,Mean,Mean\n@0,29,19\n@5,30,20", ["a top Mean", "a low Mean"]),
        ("Point,a,b\nDescription,Top of it,Foot of it\nTimestamp,,\n@0,29,19\n@5,30,20", ["a", "b"]),
        ("Stamped,a,b\n00:00:00 21/Mar/2026,29,19\n00:05:00 21/Mar/2026,30,20\nAverage,29.5,19.5", ["a", "b"]),
    ],
)
def test_series_are_told_apart(points, text, names):
    found = points(text)
    assert [found[name][0] for name in names] == [[29, 30], [19, 20]]


def test_a_column_that_seldom_changes_does_not_split_a_point(points):
    rows = [f"@{minute},a,{minute},{'day' if minute < 4 else 'night'}" for minute in range(8)]
    assert points("\n".join(["Time,Tag,Value,Mode", *rows])) == {"a": (list(range(8)), None)}


@pytest.mark.parametrize(
    "texts",
    [
        ["Time,a_inlet_c\n@0,29\n@0,19\n"],
        ["Time,Tag,Value,Note\n@0,a_inlet_c,29,\n@0,a_inlet_c,19,door\n"],
        ["Time,a_inlet_c\n@0,29\n", "Time,a_inlet_c\n@0,19\n"],
        ["Time,a_inlet_c\n" + "".join(f"2026-11-01 01:0{n},29\n2026-11-01 01:0{n},19\n" for n in range(5))],
    ],
)
def test_two_values_at_one_time_are_refused(inlets, texts):
    with pytest.raises(CoolwardError, match=r"a_inlet_c has two values at one time: in .*0.csv, line 2 and in"):
        inlets(*texts)


def test_exports_may_overlap_and_differ_in_their_unit(inlets):
    first, second = "Time,a_inlet\n,°C\n@0,20\n@5,25\n@6,26\n", "Time,a_inlet\n,°F\n@5,77\n@6,\n@7,44.6\n"
    assert inlets(first, second) == {"a": [20, 25, 26, 7]}


def test_the_hour_that_comes_twice_keeps_its_hotter_reading(inlets):
    rows = zip((0, 1, 1, 2, 3), (20, 29, 21, 22, 23), strict=True)
    text = "Time,a_inlet_c\n" + "".join(f"2026-11-01 0{hour}:00,{value}\n" for hour, value in rows)
    assert inlets(text) == {"a": [20, 29, 22, 23]}


@pytest.mark.parametrize(
    "text",
    [
        'Time,"T, °F (S/N: 1)"\n@0,44.6',
        "Units,°C,°F\nTime,a,T\n@0,20,44.6",
        "Temperature unit: °F\n\nTime,T\n@0,44.6",
        "Time,T,Unit\n@0,44.6,deg F",
        "Time,Units,Tag,Value\n@0,,T,\n@1,degrees-fahrenheit,T,44.6",
        "TOA5,logger,CR1000\nTIMESTAMP,RECORD,T\nTS,RN,Deg F\n,,Avg\n@0,1,44.6",
    ],
)
def test_fahrenheit_is_seen_wherever_it_is_stated(points, text):
    values, unit = next(found for name, found in points(text).items() if name[0] == "T")
    assert (values[-1], unit) == (44.6, "F")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Time,Tag,Value,Unit\n@0,a_inlet_c,20,°C\n@1,a_inlet_c,44,°F", "is in C and F"),
        ("Time,a inlet row F\n@0,22", "is taken to be in F"),
        ("Time,a_inlet_c,Time,b_inlet_c\n@0,20,@0,20\n@1,20,,35", "line 3, b_inlet_c: '35' has no time"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(inlets, text, message):
    with pytest.raises(CoolwardError, match=message):
        inlets(text)


def test_the_plant_is_not_counted_as_a_rack(tmp_path):
    rows = [["Time", "a_inlet_c", "a_kw", "b_kw", "Chiller (kW)", "total_kw"], [TIMES[0], 22, 5, 6, 70, 81]]
    recording = read_recording([save(tmp_path / "t.csv", rows)], None, None)
    assert list(recording.values[Signal.RACK_POWER]) == ["a", "b"]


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

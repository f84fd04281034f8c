import datetime as dt
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coolward.plugins import CoolwardError
from coolward.plugins.tables import files, read_table, safe_text
from support import workbooks
from support.shared import shared

CLEAN = "time,rack_kw,inlet_c\n2026-03-14 10:00,1234.5,22.5\n2026-03-15 22:05,1.5,-2.25\n"
MOMENTS = [dt.datetime(2026, 3, 14, 10), dt.datetime(2026, 3, 15, 22, 5)]
SECONDS = [moment.replace(tzinfo=dt.UTC).timestamp() for moment in MOMENTS]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def assert_clean(table):
    assert table.times("time").tolist() == SECONDS
    assert table.numbers(["rack_kw", "inlet_c"]).tolist() == [[1234.5, 22.5], [1.5, -2.25]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n\n  \n") + ",,,\n",
        EUROPEAN,
        EUROPEAN.replace("1234", "1.234"),
        EUROPEAN.replace("1234", "1\xa0234"),
        "sep=;\n" + EUROPEAN,
        "Hall A, March\n\nExported;2026-04-01\n" + EUROPEAN,
        CLEAN.replace("1234.5", '"1,234.5"').replace("-2.", "−2."),
        CLEAN.replace("time,rack_kw,inlet_c", "Load,,Air\nTIME ,Rack (kW),Inlet °C\n,kW,°C"),
        CLEAN.replace("22.5", "22.5 °C"),
        CLEAN.replace("inlet_c", "inlet_c\n,-,-"),
        CLEAN + "Total,1236,20.25\nMax:,1234.5,22.5\n",
        CLEAN.replace("inlet_c", "Inlet (°C)").encode("cp1252"),
        CLEAN.replace("inlet_c", "Inlet (°C)").replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n2026-03-15", "\n time , rack_kw,inlet_c,\n2026-03-15") + "-----,-----\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("\n2026-03-15", "\ntime,rack_kw,inlet_c\n2026-03-15"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize(
    "form",
    [
        *("%d/%m/%y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M", "%d-%b-%y %H:%M CST", '"%B %d, %Y %H:%M"'),
        *("%FT%TZ", "%Y%m%d%H%M", "%Y%m%dT%H%M%SZ"),
        *("%H:%M:%S %d/%b/%Y", '"%I:%M %p %b %d, %Y"', "%a %b %d %H:%M:%S UTC %Y", "%d%b%Y %H:%M", "%F_%H:%M"),
        *("%H:%M CET %d.%m.%Y", "%F %T +0000 UTC", '"%A, %dth %B %Y %H:%M"'),
    ],
)
def test_dates(read, form):
    assert read("time\n" + "\n".join(f"{moment:{form}}" for moment in MOMENTS)).times(0).tolist() == SECONDS


@pytest.mark.parametrize(
    ("text", "elapsed"),
    [
        ("time\n46095.5\n46095.75", 21600),
        ("minutes\n0\n5", 300),
        ("time\n1773482400000\n1773482460000", 60),
        ("time\n23:55\n0:05", 600),
        ("time\n01/02/2026 10:00\n01/02/2026 11:00", 3600),
        ("time\n2026-03-29T01:30+01:00\n2026-03-29T03:30+02:00", 3600),
        ("time\n8 Mar 2026 1:30 CST\n8 Mar 2026 3:30 CDT", 3600),
    ],
)
def test_elapsed_time(read, text, elapsed):
    assert read(text).elapsed_s(0).tolist() == [0, elapsed]


def test_two_fitting_date_orders_are_a_question(read):
    table = read("time\n01/02/2026\n01/03/2026\n")
    with pytest.raises(CoolwardError, match=r"line 2.*day or the month"):
        table.times(0)
    assert np.diff(table.times(0, order="mdy")) == 86400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a;b\n1,5;2\0\n", "is not text"),
        ("a,b\n1,2\n\n3,about 4\n", "line 4, b: 'about 4' is not a number"),
        ("a,b\n1,2\n3,inf\n", "line 3, b: 'inf' is not a number"),
        ("a,b\n1,n/a\n", "line 2, b: 'n/a' is missing"),
        ("a,b\n1,2,5\n", "line 2: there are 3 cells"),
        ('a,b\n1,"2\n3,4\n5,6\n', "line 2: a quote is never closed"),
        ('a,b\n1,"2\n3,4', "line 2: a quote is never closed"),
        ('a,b,c\n1,2,"19 inch\n3,4,x\n5,6,7" tall\n', "line 2: a quote is never closed"),
        ("<html><table><tr><td>b", "is a web page"),
        ('a,b\n1,"1,234"\n', "decimal comma or a thousands comma"),
        ("a,b\n1,2 kW\n1,2 W\n", "line 3, b: '2 W' is in another unit"),
        ("a,b,b\n1,2,3\n", "2 columns named 'b'"),
        ("a,c\n1,2\n", "no column 'b'"),
    ],
)
def test_bad_tables_name_the_cause(read, text, message):
    with pytest.raises(CoolwardError, match=re.escape(message)):
        read(text).column("b")


def test_one_order_must_fit_the_whole_column(read):
    with pytest.raises(CoolwardError, match="line 3"):
        read("time\n13/02/2026\n02/13/2026\n").times(0)


def test_single_columns_and_no_header(read):
    assert read("cpu\n12,5\n13\n").column("cpu").tolist() == [12.5, 13]
    assert read("Load test\n\ncpu\n12.5\n13\n").column("cpu").tolist() == [12.5, 13]
    table = read("12\n13\nn/a\n")
    assert not table.has_header
    np.testing.assert_equal(table.column(0, missing=True), [12, 13, np.nan])


def test_units(read):
    table = read("Rack A,inlet_f,Load (kW),Fan %,x\n1,2,3,4,5 W\n")
    assert [table.unit(column) for column in range(5)] == [None, "F", "kW", "%", "W"]


def test_a_workbook_with_notes_and_an_offset_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are notes"])
    sheet = book.create_sheet("data")
    for row in ([], [None, "time", "rack_kw", "inlet_c"], [None, MOMENTS[0], 1234.5, "22,5"]):
        sheet.append(row)
    sheet.append([None, MOMENTS[1], 1.5, -2.25])
    book.save(tmp_path / "t.XLSX")
    table = read_table(tmp_path / "t.XLSX")
    assert_clean(table)
    assert table.lines.tolist() == [3, 4]

    sheet["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(CoolwardError, match="too large"):
        read_table(tmp_path / "far.xlsx")


@pytest.mark.parametrize("write", [workbooks.xlsx, workbooks.xlsb])
def test_other_kinds_of_workbook(tmp_path, write):
    write(tmp_path / "t", 1, 0)
    assert read_table(tmp_path / "t", smaller=4).column(0).tolist() == [1, 2]


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_ROWS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 2)
    with pytest.raises(CoolwardError, match="too large"):
        read(CLEAN)


def test_a_file_is_known_by_its_bytes(tmp_path):
    (tmp_path / "t.xls").write_text(CLEAN)
    assert_clean(read_table(tmp_path / "t.xls"))
    workbook(tmp_path / "t.csv", data=[line.split(",") for line in CLEAN.splitlines()])
    assert_clean(read_table(tmp_path / "t.csv"))
    (tmp_path / "t.xlsx").write_bytes((tmp_path / "t.csv").read_bytes()[:-100])
    with pytest.raises(CoolwardError, match="not a readable workbook"):
        read_table(tmp_path / "t.xlsx")


@settings(max_examples=100)
@given(st.text("aø ü°✓温Сµ€", min_size=1, max_size=12).filter(str.strip))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "name.csv"
    path.write_text(f"time,x{name}\n1,2\n", encoding="utf-8")
    assert read_table(path).names[1] == f"x{name}".strip()


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *(("Temp, °F (S/N: 1)", "F"), ("Inlet (deg F) top", "F"), ("Inlet degF avg", "F"), ("Row F (°C)", "C")),
        *(("Inlet [℉] #2", "F"), ("RH, % (S/N: 1)", "%"), ("Load (kW) feed A", "kW"), ("inlet_deg_f_2", "F")),
        *(("Rack F top", None), ("Degraded", None), ("Inlet (top)", None)),
    ],
)
def test_a_unit_anywhere_in_a_name(read, name, unit):
    assert read(f'x,"{name}"\n1,2\n').unit(1) == unit


def test_a_unit_that_first_shows_after_an_outage(read):
    assert read("x,t\n" + "1,No Data\n" * 50 + "1,44.6 °F\n").unit("t") == "F"


@pytest.mark.parametrize(
    "rows",
    [
        ["a01,A,AI1,°C", "a02,A,AI2,°C"],
        ["A,A,,°C", "C,A,,°C"],
        ["a01,A,AI1,", "Max,A,AI2,"],
        ["a01,A,1,", "Min,,2,"],
        ["a01,,AI1,", "a02,A,AI2,°C", "a03,1,2,3"],
        ['a01,A,AI1,"top, left\nof the door"', "Total,A,AI2,"],
    ],
)
def test_no_row_of_a_list_is_dropped(read, rows):
    table = read("\n".join(["rack,row,object,unit", *rows]), expect=["rack", "row"])
    assert (table.text("rack"), table.passed_over) == ([row.split(",")[0] for row in rows], ())


def test_a_fuller_header_further_down_does_not_make_a_title_of_the_rows_above_it(read):
    table = read(
        "rack,object,notes\na01,AI1,\ncrac,signal,object\nc1,supply,AI2\n", expect=["rack", "crac", "signal", "object"]
    )
    assert table.text("rack") == ["a01", "crac", "c1"]


def test_the_rows_that_are_passed_over_are_told(read):
    table = read("Hall A\n\nrack,input\n,(wire)\na,1\nrack,input\nb,2\nTotal,3\n", expect=["rack", "input"])
    assert (table.lines.tolist(), table.passed_over) == ([5, 7], (1, 4, 6, 8))


TREND = [["Time", "Inlet"], *([MOMENTS[0] + dt.timedelta(minutes=minute), 22] for minute in range(12))]
LOOKUP = [["Name", "Low", "High", "Gain", "Since"], *([f"p{n}", 1, 2, 3, dt.date(2020, 1, 1)] for n in range(60))]


def test_the_sheet_that_is_sought_wins_over_a_larger_one(tmp_path):
    points = [["Rack", "Object"], ["a01", "AI1"]]
    path = workbook(tmp_path / "t.xlsx", lookup=LOOKUP, trend=TREND, points=points, empty=[])
    table = read_table(path, readings=True)
    assert (table.names, set(table.other_sheets)) == (("Time", "Inlet"), {"lookup", "points"})
    assert read_table(path, expect=["rack", "object"]).text("rack") == ["a01"]


def test_a_table_that_goes_on_in_another_sheet_is_not_cut_short(tmp_path):
    with pytest.raises(CoolwardError, match="tables on the sheets 'march' and 'april'"):
        read_table(workbook(tmp_path / "t.xlsx", march=TREND + TREND[1:] * 9, april=TREND), readings=True)


@settings(max_examples=150)
@given(st.text('ab12,;."\n -:/e', max_size=40))
def test_any_text_is_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    for use in (lambda table: table.column(0), lambda table: table.times(0)):
        try:
            assert np.isfinite(use(read_table(path))).all()
        except CoolwardError as error:
            assert str(path) in str(error)


def test_a_real_export_with_a_long_legend():
    table = read_table(shared("data/bms-exports/siemens-insight.csv"))
    assert table.names[:3] == ("<>Date", "Time", "Point_1")
    assert set(np.diff(table.times("date", "time"))) == {900}


def test_formulas_stay_text():
    assert [safe_text(text) for text in ("=1+1", " @x", "a01")] == ["'=1+1", "' @x", "a01"]

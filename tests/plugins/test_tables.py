import datetime as dt
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coolward.plugins import CoolwardError
from coolward.plugins.tables import files, read_table, safe_text
from support.shared import shared

CLEAN = "time,rack_kw,inlet_c\n2026-03-14 10:00,1234.5,22.5\n2026-03-15 22:05,1.5,-2.25\n"
MOMENTS = [dt.datetime(2026, 3, 14, 10), dt.datetime(2026, 3, 15, 22, 5)]
SECONDS = [moment.replace(tzinfo=dt.UTC).timestamp() for moment in MOMENTS]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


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
        ("a;b\n1,5;2\0\n", "not UTF-8 text"),
        ("a,b\n1,2\n\n3,about 4\n", "line 4, b: 'about 4' is not a number"),
        ("a,b\n1,2\n3,inf\n", "line 3, b: 'inf' is not a number"),
        ("a,b\n1,n/a\n", "line 2, b: 'n/a' is missing"),
        ("a,b\n1,2,5\n", "line 2: there are 3 cells"),
        ('a,b\n1,"2\n3,4\n5,6\n', "line 2: a quote is never closed"),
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


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_ROWS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 2)
    with pytest.raises(CoolwardError, match="too large"):
        read(CLEAN)


@pytest.mark.parametrize(("name", "message"), [("t.csv", "not UTF-8"), ("t.xlsx", "not a readable workbook")])
def test_other_bytes(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"a,b\n1,\xb0\n")
    with pytest.raises(CoolwardError, match=message):
        read_table(tmp_path / name)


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

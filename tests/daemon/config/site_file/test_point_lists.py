import openpyxl
import pytest

from coolward.plugins import Kind
from support.site_files import ONE_CRAC, ONE_DEVICE

SITE = ONE_DEVICE + ONE_CRAC + "point_lists: points.csv\n"
LIST = (
    "rack,row,signal,input,type,scale,unit\n007,A,inlet,100,int16,0.1,F\n007,A,inlet,101,int16,0.1,\n007,,power,8,,,W\n"
)
AS_YAML = """racks:
  007:
    row: A
    inlets: [{input: 100, type: int16, scale: 0.1, unit: F}, {input: 101, type: int16, scale: 0.1}]
    power: {input: 8, unit: W}
"""
AS_KEPT = """Hall A point list;;;;;;;
;;;;;;;
Description;Cabinet;Row;Measurement;Register Type;Address;Data Type;Multiplier;Units
top;007;A;Inlet Temp 1;Input register;100;INT16;0,1;°F
low;007;A;Inlet Temp 2;Input register;101;Int16;0,1;
PDU;007;;Power;Input register;8;;;W
"""


@pytest.fixture
def listed(tmp_path):
    return lambda text: (tmp_path / "points.csv").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("text", [LIST, AS_KEPT], ids=["plain", "as a site keeps it"])
def test_a_list_gives_what_the_site_file_would(load, listed, text):
    listed(text)
    assert load(SITE) == load(ONE_DEVICE + ONE_CRAC + AS_YAML)


def test_an_address_with_a_thousands_mark(load, listed):
    listed("rack;input;scale\na;1,000;1,000\na;2.000;1\n")
    points = [point.address.point for point in load(SITE).wiring.inputs[:2]]
    assert [(point.input, point.scale) for point in points] == [(1000, 1), (2000, 1)]


def test_a_workbook(load, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Racks")
    for row in (["Rack", "Input", "Scale"], [12, 100, 0.001]):
        sheet.append(row)
    book.save(tmp_path / "points.xlsx")
    hall = load(SITE.replace("points.csv", "{file: points.xlsx, sheet: Racks}"))
    point = hall.wiring.inputs[0].address.point
    assert (hall.site.racks[0].name, point.input, point.scale) == ("12", 100, 0.001)


def test_a_sensor_for_each_unit_id(load, listed):
    listed("rack,profile,slave id\n" + "".join(f"r{number},xy-md02,{number}\n" for number in range(1, 201)))
    hall = load(SITE)
    assert len(hall.site.racks) == 200
    last = [point for point in hall.wiring.inputs if point.name.startswith("r200 ")]
    assert [hall.wiring.devices[point.address.device].unit_id for point in last] == [200, 200]


def test_units_and_the_hall(load, listed):
    listed("rack,crac,signal,holding,on_when\na01,,,1,\n,c1,Fan setpoint,7,\n,,fire,9,0;2\n")
    hall = load(SITE.replace("c1: {", "c1: {fan_setpoint: {min_pct: 40, max_pct: 100, fallback_pct: 90}, "))
    assert (hall.wiring.outputs[0, Kind.FAN].point.holding, hall.site.cracs[0].fan.fallback) == (7, 90)
    assert hall.wiring.inputs[-1].address.point.on_when == (0, 2)


def test_a_rack_that_an_alias_shares_is_added_to_alone(load, listed):
    listed("rack,input\nb,2\n")
    hall = load(SITE + "racks:\n  a: &same {inlets: [{input: 1}]}\n  b: *same\n")
    assert [rack.inlets for rack in hall.site.racks] == [1, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("101", "1o1", "points.csv, line 3: racks.007.inlets.input: this is '1o1'"),
        (",power", ",powr", "points.csv, line 4: 'powr' is not a signal of a rack. Did you mean power?"),
        ("inlet,101", "power,101", "line 4: the power of 007 is already on line 3"),
        ("007,A,inlet,101", ",A,inlet,101", "line 3: 'inlet' is not a signal of a row with no rack or crac"),
        ("scale", "scael", "has a column 'scael'. Name it scale"),
        ("input", "address", "needs its `table`"),
        ("row,", "multiplier,", "say the same thing"),
        ("rack,row,signal", "a,b,c", "no column rack, crac or signal"),
        (LIST, "", "is empty"),
    ],
    ids=lambda text: text[:12],
)
def test_a_mistake_names_its_row(refusal, listed, old, new, message):
    listed(LIST.replace(old, new))
    assert message in refusal(SITE)


def test_a_racks_humidity_and_its_wireless_points_go_with_its_inlet(load, tmp_path):
    rows = ["rack,signal,input", "a01,inlet,1", "a01,Humidity,2", "a01,age,3", "a01,link,4", "a01,battery,5"]
    (tmp_path / "racks.csv").write_text("\n".join(rows))
    inputs = load(ONE_DEVICE + ONE_CRAC + "point_lists: racks.csv").wiring.inputs
    found = {point.name: point.address.point.input for point in inputs if point.name.startswith("a01")}
    assert found == {"a01 inlet 1": 1, "a01 humidity 1": 2, "a01 age 1": 3, "a01 link 1": 4, "a01 battery 1": 5}


UNIT = "rack,crac,signal,input,control,fan_kw\na01,,,1,,\n,c1,supply,2,{}\n,c1,return,3,{}\n"


@pytest.mark.parametrize(("first", "second"), [("true,", "false,"), ("no,", "YES,"), (",5", ",7")])
def test_rows_that_disagree_on_their_owner(refusal, listed, first, second):
    listed(UNIT.format(first, second))
    message = refusal(SITE)
    assert "line 4: c1 has" in message and "points.csv, line 3. Make them agree" in message


@pytest.mark.parametrize(("first", "second"), [("No,5", "FALSE,5.0"), (",", "0,5")])
def test_rows_that_agree_on_their_owner(load, listed, first, second):
    listed(UNIT.format(first, second))
    [crac] = load(SITE).site.cracs
    assert (crac.control, crac.fan_kw) == (False, 5)


def test_a_column_gives_a_units_capacity(load, listed):
    listed(UNIT.replace("fan_kw", "capacity_kw").format(",88", ","))
    assert load(SITE).site.cracs[0].capacity_kw == 88


def test_two_lists_that_disagree_on_a_point(refusal, listed, tmp_path):
    listed(UNIT.format(",", ","))
    (tmp_path / "more.csv").write_text("crac,signal,input\nc1,supply,9\n")
    assert "c1 has supply input 9 here, and 2 in" in refusal(SITE.replace("points.csv", "[points.csv, more.csv]"))


def test_a_misspelt_control_column_is_not_passed_over(refusal, listed):
    listed(UNIT.format("no,", "no,").replace("control", "contorl"))
    assert "has a column 'contorl'. Name it control" in refusal(SITE)


@pytest.mark.parametrize("place", ['"1.8, 2.4"', "1.8 2.4", '"1,8; 2,4"', '"[1.8,2.4]"'])
def test_every_key_of_a_rack_may_be_a_column(load, listed, place):
    listed(f"rack,input,tenant,allowable_c,at_m\na01,1,007,30,{place}\n")
    [rack] = load(SITE).site.racks
    assert (rack.tenant, rack.allowable_c, rack.at_m) == ("007", 30, (1.8, 2.4))


def test_the_rows_read_and_passed_over_are_counted(load, listed, tmp_path):
    listed(AS_KEPT)
    assert [str(each) for each in load(SITE).point_lists] == [
        f"{tmp_path}/points.csv: 3 rows read, 1 passed over (line 1)."
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_site_file_and_its_list_as_windows_saves_them(load, tmp_path, encoding):
    (tmp_path / "points.csv").write_text("rack,input,unit\nSüd-1,1,°F\n", encoding)
    hall = load(f"name: Kühlung\n{SITE}".encode(encoding))
    assert (hall.site.name, hall.site.racks[0].name) == ("Kühlung", "Süd-1")
    assert hall.wiring.inputs[0].address.point.unit == "F"


@pytest.mark.parametrize("line", ["name:\xa0hall", "\xa0\xa0name: hall"])
def test_a_no_break_space_in_the_site_file_is_named(refusal, line):
    assert "line 2: there is a no-break space" in refusal(f"# pasted\n{line}\n{SITE}")

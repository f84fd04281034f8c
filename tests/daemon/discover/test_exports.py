import csv
import io

import pytest

from coolward.daemon.cli import main

EDE = """\
#Engineering-Data-Exchange - B.I.G.-EU
PROJECT_NAME;Hall A
VERSION_OF_REFERENCEFILE;1
TIMESTAMP_OF_LAST_CHANGE;02.01.2026
AUTHOR_OF_LAST_CHANGE
VERSION_OF_LAYOUT;2.3
#mandatory;mandatory;mandatory;mandatory;mandatory;optional;optional;optional;optional;optional
# keyname;device obj.-instance;object-name;object-type;object-instance;description;present-value-default;settable;\
state-text-reference;unit-code
k0;1200;East gateway;8;1200;;;;;
k1;1200;Schrank_A01_Temp_vorne;0;1;;0;N;;62
k2;1200;ULK1_Zuluft_Sollwert;2;1;;18,5;Y;;62
k3;1200;ULK1_Betrieb;13;1;;;N;4;95
k4;1200;Wochenplan;17;1;;;;;
"""
MODBUS = """\
Cooler 3000: Modbus registers

Register,Name,Data Type,Multiplier,Units,Access,Notes
Temperatures,,,,,,
30101,Supply Air Temperature,Signed 16,0.1,°F,R,
30102,Return Air Temperature,Signed 16,0.1,°F,R,
30023/40023,Supply Air Temperature Set Point,Signed 16,0.1,°F,R/W,
30201,Unit Power,Float 32,1,W,R,
30100,Unit Status,UINT16,,,R,"0 = Off, 1 = On, 2 = Standby"
10005,Common Alarm,,,,R,
"""
SITE = """\
devices:
  crah-1: {driver: modbus, host: 127.0.0.1, port: 5020}
  crah-2: {driver: modbus, host: 127.0.0.1, port: 5021}
  bms: {driver: bacnet, host: 127.0.0.1}
"""
_FOR_PEOPLE = "name", "reading", "row", "description", "note"


@pytest.fixture
def discover(tmp_path, capsys, monkeypatch):
    """The rows without their empty cells, and what was said."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yaml").write_text(SITE)

    def discover(text, *flags, name="list.csv", status=0):
        (tmp_path / name).write_text(text)
        assert main(["discover", name, *flags]) == status
        out, err = capsys.readouterr()
        rows = csv.DictReader(io.StringIO(out))
        return [{key: cell for key, cell in row.items() if cell and key not in _FOR_PEOPLE} for row in rows], err

    return discover


def test_an_ede_file_with_its_state_texts(discover, tmp_path):
    (tmp_path / "A_StateTexts.csv").write_text("#State Text Reference\n#Number;Text 1\n3;a;b\n4;Aus;Ein;Standby\n")
    rows, said = discover(EDE, "-c", "site.yaml", name="A_EDE.csv")
    assert rows == [
        {"crac": "ULK1", "signal": "supply_setpoint", "device": "bms", "object": "analog-value:1"},
        {"crac": "ULK1", "signal": "running", "device": "bms", "object": "multi-state-input:1", "on_when": "2"},
        {"rack": "Schrank-A01", "signal": "inlet", "device": "bms", "object": "analog-input:1"},
    ]
    assert "no address of a reading: 2 (line 9, 13)" in said


def test_the_objects_of_several_devices_are_never_put_on_one(discover):
    both = EDE + "k5;1300;Schrank_A02_Temp_vorne;0;1;;0;N;;62\n"
    rows, said = discover(both, "-c", "site.yaml")
    assert [row["device"] for row in rows if "rack" in row] == ["East gateway", "1300"]
    assert "needs a device named '1300'" in said
    assert "--device 'bms=East gateway'" in discover(both, "--device", "bms", status=1)[1]
    assert [row["rack"] for row in discover(both, "--device", "bms=1300")[0]] == ["Schrank-A02"]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Object ID,Object Name,Units\nAI-3,{},degrees-celsius", {"object": "analog-input:3"}),
        ('Name,Identifier\n{},"(analogInput, 3)"', {"object": "analog-input:3"}),
        ("Name,Reference\n{},OBJECT_ANALOG_INPUT:3", {"object": "analog-input:3"}),
        ("Point Name,BACnet Object Type,Index\n{},analogInput,3", {"object": "analog-input:3"}),
        ("Name,Type,Instance\n{},Analog Value,3000012", {"object": "analog-value:3000012"}),
        ("Name,Object Type,Address\n{},AI,3", {"object": "analog-input:3"}),
        ('Tag Name,Address,Eng Units\n{},"ns=2;s=A.1",degF', {"node": "ns=2;s=A.1", "unit": "F"}),
        ("Name,OID\n{},.1.3.6.1.4.1.9.1", {"oid": ".1.3.6.1.4.1.9.1"}),
        ("Name,Address\n{},400101", {"holding": "100", "type": "int16"}),
        ('Name,Address,Divisor\n{},"30,101",10', {"input": "100", "type": "int16", "scale": "0.1"}),
        ("Name;Register;Unit\n{};30101;0,1 °C", {"input": "100", "type": "int16", "scale": "0.1"}),
        ("Name,Address,Function,Type\n{},0x64,04,REAL", {"input": "100", "type": "float32"}),
        ("Name,Address (hex),Function,Type\n{},64,03/06,U32", {"holding": "100", "type": "uint32"}),
        ("Name,Offset,Type,Scale\n{},100,Input Register,/10", {"input": "100", "type": "int16", "scale": "0.1"}),
        ("Data Label,Input,Holding,Notes\n{},30101,—,deg F", {"input": "100", "type": "int16", "unit": "F"}),
        (
            "Data Point,Starting Register Number,Units\n{},40101,(Tenths Deg) F",
            {"holding": "100", "type": "int16", "scale": "0.1", "unit": "F"},
        ),
        ("Name,Register,Slave ID\n{},40001-40002,7", {"holding": "0", "type": "int16", "unit_id": "7"}),
        (
            "Tag Name,Address,Data Type,Raw Low,Raw High,Scaled Low,Scaled High\n{},300001,Word,0,1000,-20,80",
            {"input": "0", "type": "uint16", "scale": "0.1", "offset": "-20.0"},
        ),
    ],
)
def test_ways_to_write_an_address(discover, text, keys):
    rows, _ = discover(text.format("Rack A1 inlet temp") + "\n")
    assert rows == [{"rack": "Rack-A1", "signal": "inlet", "device": "list", **keys}]


@pytest.mark.parametrize(
    ("cells", "flags", "keys", "doubt"),
    [
        ("101,input,,", [], {"input": "101"}, "--counts-from"),
        ("101,input,,", ["--counts-from", "1"], {"input": "100"}, ""),
        ("40101,holding,,", ["--counts-from", "0"], {"holding": "40101"}, ""),
        ("101,,,", ["--counts-from", "0"], {"holding": "101"}, "no register table"),
        ("30101,,10,", [], {"input": "100", "scale": "0.1"}, "taken to divide"),
        ("30101,,10^-1,", [], {"input": "100"}, "scale cannot be read"),
        ("30101,,#REF!,", [], {"input": "100"}, "scale cannot be read"),
        ("30101,,-,", [], {"input": "100"}, ""),
        ("30101,,,2", [], {"input": "100"}, "two registers"),
    ],
)
def test_what_a_modbus_list_leaves_open_is_in_doubt(discover, cells, flags, keys, doubt):
    [row], _ = discover(f"Name,Register,Table,Scale,Length\nRack A1 inlet temp,{cells}\n", *flags)
    assert {key: row[key] for key in row.keys() & {"input", "holding", "scale"}} == keys
    assert doubt in row["doubt"] if doubt else "doubt" not in row


def test_a_makers_list_serves_each_unit_of_that_model(discover):
    rows, _ = discover(MODBUS, "-c", "site.yaml", "--device", "crah-1", "--device", "crah-2")
    air = {"type": "int16", "scale": "0.1", "unit": "F"}
    for unit in "crah-1", "crah-2":
        assert [row for row in rows if row["device"] == unit] == [
            {"crac": unit, "device": unit, **keys}
            for keys in (
                {"signal": "supply_setpoint", "holding": "22", **air},
                {"signal": "supply", "input": "100", **air},
                {"signal": "return", "input": "101", **air},
                {"signal": "power", "input": "200", "type": "float32", "unit": "W"},
                {"signal": "running", "input": "99", "type": "uint16", "on_when": "1"},
                {"signal": "alarm", "discrete": "4"},
            )
        ]


def test_a_status_is_a_bit_or_needs_its_states(discover):
    rows, _ = discover("Name,Register\nSAT SP,40009\nRunning,40001.0\nFilter,40001.1\nAlarm,40002\n")
    assert [(row["signal"], row.get("bit"), "doubt" in row) for row in rows[1:3]] == [
        ("running", "0", False),
        ("alarm", None, True),
    ]


def test_a_list_for_two_protocols_gives_the_addresses_of_the_device(discover):
    both = "Name,Register,BACnet ID\nRack A1 inlet temp,30101,AI7\n"
    assert discover(both, "-c", "site.yaml", "--device", "crah-1")[0][0]["input"] == "100"
    assert discover(both, "-c", "site.yaml", "--device", "bms")[0][0]["object"] == "analog-input:7"


def test_a_name_stays_text_in_a_spreadsheet(discover, tmp_path):
    discover("Name,Object,Description,Unit\n=1+1,AI1,@x,=2\n", "-o", "points.csv")
    [row] = csv.DictReader(io.StringIO((tmp_path / "points.csv").read_text()))
    assert (row["name"], row["description"], row["reading"]) == ("'=1+1", "'@x", "'=2")


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("Name,Value\nSAT,18\n", [], "no column of addresses"),
        ("Register,Scale\n30001,1\n", [], "no column of names"),
        ("Name,Address\nSAT,DB1.DBX0\n", [], "No row of list.csv has the address of a reading"),
        (MODBUS, ["-c", "site.yaml", "--device", "bms"], "is for modbus, and the site has no such device 'bms'"),
        (MODBUS, ["-o", "list.csv"], "a CSV file of its own"),
        (MODBUS, ["crah-3", "-c", "site.yaml"], "neither a file nor a device"),
    ],
)
def test_what_cannot_be_read_says_why(discover, text, flags, message):
    assert message in discover(text, *flags, status=1)[1]

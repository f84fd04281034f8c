import pytest

from support.snmpd import BASE, Snmpd

ENTRY = f"{BASE}.5.1"
OBJECTS = {
    f"{BASE}.1.0": 'octet_str "firmware 2"',
    f"{BASE}.2.0": 'octet_str "70.5 F"',
    **{f"{ENTRY}.2.{row}": f'octet_str "Rack A{row} inlet"' for row in range(1, 31)},
    **{f"{ENTRY}.3.{row}": 200 + row for row in range(1, 31)},
}


@pytest.mark.parametrize("version", ["v2c", "v3"])
async def test_a_walk_names_each_number_by_its_row(tmp_path, connect, version):
    with Snmpd(tmp_path, OBJECTS) as agent:
        link = connect(getattr(agent, version)())
        [text, *table] = await link.browse(None, lambda *_: None)
        assert len(await link.browse(f"{ENTRY}.3", lambda *_: None)) == 30
    assert (text.keys, text.name, text.value) == ({"oid": f"{BASE}.2.0", "unit": "F"}, "", 70.5)
    assert [(point.keys["oid"], point.name, point.value) for point in table] == [
        (f"{ENTRY}.3.{row}", f"Rack A{row} inlet", 200 + row) for row in range(1, 31)
    ]

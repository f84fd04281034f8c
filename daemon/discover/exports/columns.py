"""What the columns of such files are called, and what their cells mean."""

import re

from coolward.plugins.tables import Table, name_key
from coolward.plugins.tables.cells import unit_named

Cells = dict[str, str]  # a row's filled cells, by the meaning of their column

# The likeliest name first. A column takes the first meaning that has its name.
_NAMES = {
    "name": "objectname pointname name tagname tag point variablename variable parametername parameter registername "
    "datalabel label datapoint signalname displayname browsename referencepointname volttronpointname keyname item",
    "description": "description objectdescription pointdescription datadescription desc bezeichnung beschreibung text",
    "path": "equipment equipmentname equip asset parent folder path browsepath location",
    "notes": "states statetext statetexts values enum enumeration notes note comment comments remarks "
    "unitsdetails range",
    "unit": "unitcode unit units engineeringunits engineeringunit engunits uom unitofmeasure einheit",
    "value": "presentvalue currentvalue value",
    "access": "settable commandable writable writeable access rw readwrite clientaccess accesslevel accessmode",
    "device": "deviceobjinstance deviceinstance deviceid devicenumber devicename device controller",
    "states": "statetextreference",
    "instance": "objectinstance instance instancenumber objectinstancenumber objectnumber objectid index",
    "object_type": "objecttype bacnetobjecttype bacnettype pointtype",
    "unit_id": "unitid slaveid slave slaveaddress serverid",
    "wire_address": "wireaddress pduaddress protocoladdress addressoffset registeroffset zerobasedaddress",
    "address": "pointaddress registeraddress modbusaddress address register registernumber registerno modbusregister "
    "reg addr startaddress startregister adresse docregister hex",
    **{table: f"{table} {table}register {table}registers" for table in ("input", "holding")},
    "coil": "coil coils",
    "discrete": "discrete discreteinput discreteinputs",
    "table": "table registertype regtype functioncode function fc readfunction modbusfunction area",
    "type": "datatype dataformat format type modbusregister",
    "length": "length size words registers numberofregisters noofregisters ofreg count quantity",
    "multiplier": "multiplier multiplyrawby multiplyby resolution",
    "divisor": "divisor divider divideby",
    "scale": "scale scalefactor scalingfactor scaling factor gain faktor",
    "decimals": "decimals decimalplaces",
    "offset": "offset",
    "bit": "bit bitnumber bitposition",
    "word_order": "wordorder",
    **{key: key.replace("_", "") for key in ("raw_low", "raw_high", "scaled_low", "scaled_high")},
}
TABLES = "holding", "coil", "input", "discrete"  # those that can be written first
EXPECTED = [name for names in _NAMES.values() for name in names.split()]

_LONG_UNITS = {
    "C": "degreescelsius degreecelsius degreesc centigrade",
    "F": "degreesfahrenheit degreefahrenheit degreesf",
    "K": "degreeskelvin",
    "kW": "kilowatts kilowatt",
    "MW": "megawatts",
    "%RH": "pctrh rh rhpct percentrelativehumidity percentrh",
    "Pa": "pa pascals",
    "inH2O": "inchesofwater inh2o inwc",
    "": "nounits none na enum bool boolean onoff",
}
_UNITS = {spelling: unit for unit, spellings in _LONG_UNITS.items() for spelling in spellings.split()}
_STATE = re.compile(r"(?<![\w.])(\d{1,5})\s*(?:[=:]|-\s*(?=[^\W\d]))\s*([^\W\d][^\d,;|/()\n]*)")


def columns_of(table: Table) -> dict[str, int]:
    """By meaning. `Address (dec)` and `Scale [x]` are known without their brackets."""
    free: dict[str, int] = {}
    for plain in (False, True):
        for column, name in enumerate(table.names):
            free.setdefault(name_key(re.sub(r"[(\[].*", "", name) if plain else name), column)
    found: dict[str, int] = {}
    for meaning, names in _NAMES.items():
        for column in (free[name] for name in names.split() if name in free):
            if column not in found.values() and (table.cells[:, column] != "").any():
                found.setdefault(meaning, column)
    others = [
        column for key, column in free.items() if re.search("register|addr", key) and column not in found.values()
    ]
    numbered = [column for column in others if any(map(whole_number, table.text(column)[:50]))]
    if numbered and not found.keys() & {"address", "wire_address", *TABLES}:  # under a heading of the maker's own
        found["address"] = numbered[0]
    return found


def unit_in(cell: str) -> str:
    key = name_key(cell)
    return _UNITS[key] if key in _UNITS else (unit_named(cell) or cell) if key else ""


def is_writable(cell: str) -> bool | None:
    key = name_key(cell)
    if key in ("n", "no", "false", "0", "r", "ro", "read", "readonly", "nein"):
        return False
    return True if key in ("y", "yes", "true", "1", "w", "rw", "wr", "x", "j", "ja") or "write" in key else None


def states_in(*cells: str) -> dict[int, str]:
    """From a text such as `0 = Off, 1 = On`."""
    for cell in cells:
        if len(states := {int(raw): text.strip() for raw, text in _STATE.findall(cell)}) > 1:
            return states
    return {}


def whole_number(cell: str) -> int | None:
    """Also as a spreadsheet shows it: 40,001 or 12.0."""
    found = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[.,' \xa0\u202f]\d{3}){1,2})(?:[.,]00?)?", cell)
    return int(re.sub(r"\D", "", found[1])) if found else None

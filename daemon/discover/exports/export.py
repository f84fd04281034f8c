"""Tells which protocol a file's addresses are for, and gives each row that has one as a point."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from coolward.daemon.discover.exports import bacnet, modbus
from coolward.daemon.discover.exports.columns import (
    EXPECTED,
    TABLES,
    Cells,
    columns_of,
    is_writable,
    states_in,
    unit_in,
)
from coolward.plugins import CoolwardError, FoundPoint
from coolward.plugins.browsing import MAX_LISTED, unit_key
from coolward.plugins.tables import Table, name_key, read_table
from coolward.plugins.tables.cells import parse_number, split_quantity

_NODE = re.compile(r"(?:ns=\d+|nsu=[^;]+);\s*[isgb]=.+")
_OID = re.compile(r"\.?1\.3\.6(?:\.\d+){2,}")
_SAMPLE = 200  # cells by which a column is known


class Export(NamedTuple):
    driver: str
    points: dict[str, list[FoundPoint]]  # by the file's name for their device, or "" if it has none
    passed_over: list[int]  # the lines that have no address of a reading


class Format(NamedTuple):
    driver: str
    columns: dict[str, int]  # with that of the addresses
    found_in: Callable[[Cells], FoundPoint | None]


def read_export(path: Path, sheet: str | None, counts_from: int | None, drivers: Collection[str]) -> Export:
    """A maker's list may give addresses for several protocols. Those of `drivers` then go first."""
    table = read_table(path, expect=EXPECTED, sheet=sheet)
    if len(table) > MAX_LISTED:
        raise CoolwardError(f"{path} has over {MAX_LISTED:,} rows. Export one hall, or one device.")
    columns, listed = columns_of(table), f"Its columns are {', '.join(name[:40] for name in table.names[:20])}."
    if not columns.keys() & {"name", "description"}:
        raise CoolwardError(f"{path} has no column of names. Head it `name`. {listed}")
    formats = [*_by_cells(table, columns), *_modbus(table, columns, counts_from)]
    if not formats:
        raise CoolwardError(
            f"{path} has no column of addresses: BACnet objects, OPC UA nodes, OIDs or Modbus registers. "
            f"Export it with them, or ask the device itself. {listed}"
        )
    for each in sorted(formats, key=lambda each: each.driver not in drivers):
        if (export := _read(table, each)).points:
            return export
    raise CoolwardError(f"No row of {path} has the address of a reading. {listed}")


def _read(table: Table, how: Format) -> Export:
    cells = zip(*map(table.text, how.columns.values()), strict=True)
    rows = [{meaning: cell for meaning, cell in zip(how.columns, own, strict=True) if cell} for own in cells]
    device_names = {row.get("device"): row["name"] for row in rows if bacnet.is_device(row) and "name" in row}
    points, passed_over = defaultdict(list), []
    for line, row in zip(table.lines.tolist(), rows, strict=True):
        if not (found := how.found_in(row)):
            passed_over.append(line)
            continue
        name = "/".join(filter(None, (row.get("path"), row.get("name") or row.get("description"))))
        description = row.get("description", "") if "name" in row else ""
        # A Modbus list's value is a default, or of unknown scale.
        value = math.nan if how.driver == "modbus" else _value(row.get("value", ""), table)
        device = device_names.get(row.get("device")) or row.get("device", "")
        points[device].append(replace(found, name=name, description=description, value=value))
    return Export(how.driver, dict(points), passed_over)


def _by_cells(table: Table, columns: dict[str, int]) -> Iterator[Format]:
    """These addresses are known by their look, whatever their heading."""
    texts, types = bacnet.read_state_texts(table.path), columns.get("object_type", columns.get("type"))
    in_two = partial(_object, bacnet.object_in, texts)
    if types is not None and "instance" in columns:
        yield Format("bacnet", columns, in_two)
    elif types is not None and "address" in columns and _fits(table, types, _is_bacnet_type):
        yield Format("bacnet", columns | {"instance": columns["address"]}, in_two)
    # The columns of names come last, since AI-1 may be a name that was never changed.
    labels = [columns[each] for each in ("name", "description", "path") if each in columns]
    others = [each for each in range(len(table.names)) if each not in labels]
    for column in others if "address" in columns else others + labels:
        if _fits(table, column, bacnet.object_named):
            in_one = partial(_object, lambda row: bacnet.object_named(row.get("at", "")), texts)
            yield Format("bacnet", columns | {"at": column}, in_one)
        for driver, key, look in ("opcua", "node", _NODE), ("snmp", "oid", _OID):
            if _fits(table, column, look.fullmatch):
                yield Format(driver, columns | {"at": column}, partial(_plain, key, look))


def _modbus(table: Table, columns: dict[str, int], counts_from: int | None) -> Iterator[Format]:
    if "offset" in columns and not columns.keys() & {"address", "wire_address"}:
        columns = {"wire_address" if meaning == "offset" else meaning: at for meaning, at in columns.items()}
    heading = table.names[columns["address"]].lower() if "address" in columns else ""
    addresses = table.text(columns["address"]) if heading else []
    if counts_from is None and 0 in map(modbus.number_in, addresses):
        counts_from = 0
    has_bits = any(re.fullmatch(r"\d+\.(0?[1-9]|1\d)", each) for each in addresses)  # then 40001.0 is a bit too
    defaults = {"table": heading} if re.search("holding|input", heading) else {}
    has_tables = bool(columns.keys() & set(TABLES)) and not heading

    def found_in(row: Cells) -> FoundPoint | None:
        if has_bits:
            row = row | {"address": re.sub(r"\.(?=00?$)", ":", row.get("address", ""))}
        if has_tables and (own := next((each for each in TABLES if re.search(r"\d", row.get(each, ""))), "")):
            row = row | {"table": own, "address": row[own]}
        return modbus.found_in(defaults | (_as_hex(row) if "hex" in heading else row), counts_from, table.marks)

    if has_tables or columns.keys() & {"address", "wire_address"}:
        yield Format("modbus", columns, found_in)


def _is_bacnet_type(cell: str) -> bool:
    return not cell.isdecimal() and bool(bacnet.object_named(f"{cell} 1"))


def _as_hex(row: Cells) -> Cells:
    return row | {"address": re.sub(r"(?i)^([\da-f]+)$", r"0x\1", row.get("address", ""))}


def _fits(table: Table, column: int, looks_right: Callable[[str], object]) -> bool:
    """Whether most of a column's cells do, and not only a few rows have one."""
    sample = table.cells[:: len(table) // _SAMPLE + 1, column].tolist()
    filled = list(filter(None, sample))
    return sum(bool(looks_right(cell)) for cell in filled) > max(len(filled) / 2, len(sample) / 4)


def _object(named_in: Callable[[Cells], str | None], texts: bacnet.StateTexts, row: Cells) -> FoundPoint | None:
    found = bacnet.found_in(name, row, texts) if (name := named_in(row)) else None
    if (
        found
        and (found.states or found.counts_from_one)
        and (states := states_in(row.get("notes", ""), row.get("description", "")))
    ):
        return replace(found, states=states)
    return found


def _plain(key: str, address: re.Pattern[str], row: Cells) -> FoundPoint | None:
    if not address.fullmatch(row.get("at", "")):
        return None
    unit, is_boolean = unit_in(row.get("unit", "")), name_key(row.get("type", "")).startswith("bool")
    return FoundPoint(
        keys={key: row["at"]} | unit_key(unit),
        unit=unit,
        states={0: "", 1: ""} if is_boolean else {} if unit else states_in(row.get("notes", "")),
        counts_from_one=key == "oid",
        writable=False if key == "oid" else is_writable(row.get("access", "")),
    )


def _value(cell: str, table: Table) -> float:
    with suppress(ValueError):
        return parse_number(split_quantity(cell)[0], table.marks)
    return math.nan

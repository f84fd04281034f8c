"""Tells which protocol a file's addresses are for, and gives each row that has one as a point."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from coolward.daemon.discover.exports import bacnet, modbus
from coolward.daemon.discover.exports.columns import EXPECTED, Cells, columns_of, is_writable, states_in, unit_in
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


def read_export(path: Path, sheet: str | None, counts_from: int | None) -> Export:
    table = read_table(path, expect=EXPECTED, sheet=sheet)
    if len(table) > MAX_LISTED:
        raise CoolwardError(f"{path} has over {MAX_LISTED:,} rows. Export one hall, or one device.")
    columns = columns_of(table)
    if not columns.keys() & {"name", "description"}:
        raise CoolwardError(f"{path} has no column of names. Head it `name`. Its columns are {_some(table)}.")
    driver, columns, found_in = _format(table, columns, counts_from)
    cells = zip(*map(table.text, columns.values()), strict=True)
    rows = [{meaning: cell for meaning, cell in zip(columns, own, strict=True) if cell} for own in cells]
    device_names = {row.get("device"): row["name"] for row in rows if bacnet.is_device(row) and "name" in row}
    points, passed_over = defaultdict(list), []
    for line, row in zip(table.lines.tolist(), rows, strict=True):
        if not (found := found_in(row)):
            passed_over.append(line)
            continue
        name = "/".join(filter(None, (row.get("path"), row.get("name") or row.get("description"))))
        description = row.get("description", "") if "name" in row else ""
        value = (
            math.nan if driver == "modbus" else _value(row.get("value", ""), table)
        )  # a default, or of unknown scale
        device = device_names.get(row.get("device")) or row.get("device", "")
        points[device].append(replace(found, name=name, description=description, value=value))
    if not points:
        raise CoolwardError(f"No row of {path} has the address of a reading. Its columns are {_some(table)}.")
    return Export(driver, dict(points), passed_over)


def _format(
    table: Table, columns: dict[str, int], counts_from: int | None
) -> tuple[str, dict[str, int], Callable[[Cells], FoundPoint | None]]:
    """The driver, the columns with that of the addresses among them, and what reads a row."""
    if "instance" in columns and "address" not in columns and columns.keys() & {"object_type", "type"}:
        texts = bacnet.read_state_texts(table.path)
        return (
            "bacnet",
            columns,
            lambda row: _object(bacnet.object_in(row) or bacnet.object_named(row.get("instance", "")), row, texts),
        )
    # The columns of names come last, since AI-1 may be a name that was never changed.
    labels = [columns[each] for each in ("name", "description", "path") if each in columns]
    order = [*(each for each in range(len(table.names)) if each not in labels), *labels * ("address" not in columns)]
    if (column := _column_of(table, order, bacnet.object_named)) is not None:
        return "bacnet", columns | {"at": column}, lambda row: _object(bacnet.object_named(row.get("at", "")), row, {})
    if (column := _column_of(table, order, _NODE.fullmatch)) is not None:
        return "opcua", columns | {"at": column}, lambda row: _plain("node", _NODE, row)
    if (column := _column_of(table, order, _OID.fullmatch)) is not None:
        return "snmp", columns | {"at": column}, lambda row: _plain("oid", _OID, row)
    if (
        "object_type" in columns
        and "address" in columns
        and _column_of(table, [columns["object_type"]], _is_bacnet_type) is not None
    ):
        return (
            "bacnet",
            columns | {"instance": columns.get("instance", columns["address"])},
            lambda row: _object(bacnet.object_in(row), row, {}),
        )
    if "offset" in columns and not columns.keys() & {"address", "wire_address"}:
        columns["wire_address"] = columns.pop("offset")
    if not columns.keys() & {"address", "wire_address"}:
        raise CoolwardError(
            f"{table.path} has no column of addresses: BACnet objects, OPC UA nodes, OIDs or Modbus registers. "
            f"Export it with them, or ask the device itself. Its columns are {_some(table)}."
        )
    if "address" in columns and counts_from is None and 0 in map(modbus.number_in, table.text(columns["address"])):
        counts_from = 0
    heading = table.names[columns["address"]] if "address" in columns else ""
    defaults = {"table": heading} if re.search("holding|input", heading, re.IGNORECASE) else {}
    is_hex = "hex" in heading.lower()
    return (
        "modbus",
        columns,
        lambda row: modbus.found_in(defaults | (_as_hex(row) if is_hex else row), counts_from, table.marks),
    )


def _is_bacnet_type(cell: str) -> bool:
    return not cell.isdecimal() and bool(bacnet.object_named(f"{cell} 1"))


def _as_hex(row: Cells) -> Cells:
    return row | {"address": re.sub(r"(?i)^([\da-f]+)$", r"0x\1", row.get("address", ""))}


def _column_of(table: Table, order: Sequence[int], fits: Callable[[str], object]) -> int | None:
    for column in order:
        cells = [cell for cell in table.cells[:: len(table) // _SAMPLE + 1, column].tolist() if cell]
        if sum(bool(fits(cell)) for cell in cells) > max(len(cells) / 2, len(table) // (len(table) // _SAMPLE + 1) / 4):
            return column
    return None


def _object(name: str | None, row: Cells, texts: bacnet.StateTexts) -> FoundPoint | None:
    found = bacnet.found_in(name, row, texts) if name else None
    if found and (found.states or found.counts_from_one) and (states := states_in(row.get("notes", ""))):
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


def _some(table: Table) -> str:
    return ", ".join(name[:40] for name in table.names[:20])

"""`coolward export`: one table of history as CSV."""

import argparse
import csv
import math
import sqlite3
import sys
from contextlib import ExitStack
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TextIO
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.commands.arguments import add_site, add_span, span_of
from coolward.daemon.config.operator_settings import OperatorSettings
from coolward.daemon.config.site_file.document import read_document
from coolward.daemon.history.points import stored_names, unpack
from coolward.daemon.history.store import reading
from coolward.daemon.history.views import TRAIL_COLUMNS
from coolward.daemon.state.folder import find_state_dir
from coolward.plugins import CoolwardError
from coolward.plugins.tables import safe_text

_HALL = ("it_kw", "cooling_kw", "fallback_kw", "supply_c", "fan_pct", "mean_inlet_c", "max_inlet_c")
_LABELS = ("mode", "policy", "arm", "block", "it_metered", "cooling_metered")
_COLUMNS: dict[str, tuple[str, ...]] = {
    "readings": ("mode", *_HALL),
    "periods": ("seconds", *_LABELS, *_HALL, "excess_k", "shortfall_k", "over_s", "blind_s"),
    **{str(trail): columns for trail, columns in TRAIL_COLUMNS.items()},
}
_WITH_POINTS = ("readings", "proposals")
_IN_SPAN = "+at >= ? AND +at < ?"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", nargs="?", default="readings", choices=_COLUMNS, help="readings unless given")
    add_site(parser)
    add_span(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="standard output unless given")


def run(args: argparse.Namespace) -> None:
    state_dir, zone = find_state_dir(args.site), _zone_of(args.site)
    with ExitStack() as stack:
        db = stack.enter_context(reading(state_dir))
        db.execute("BEGIN")  # the header and the rows see the same history
        # Excel takes a file as UTF-8 only if it starts with the mark.
        file = (
            stack.enter_context(args.output.open("w", encoding="utf-8-sig", newline="")) if args.output else sys.stdout
        )
        _write(db, args.table, span_of(args, zone), zone, file)


def _zone_of(site_file: Path) -> ZoneInfo:
    """History can be exported while the site file is broken. Each time that is written has its offset."""
    try:
        return OperatorSettings(time_zone=read_document(site_file)[0].get("time_zone")).zone
    except (CoolwardError, ValueError):
        return OperatorSettings().zone


def _write(db: sqlite3.Connection, table: str, span: tuple[float, float], zone: ZoneInfo, file: TextIO) -> None:
    columns = _COLUMNS[table]
    names, places = _point_columns(db, table, span)
    writer = csv.writer(file)
    writer.writerow(["time", *columns, *map(safe_text, names)])
    packed = "layout, points" if table in _WITH_POINTS else "NULL, NULL"
    for at, layout, points, *values in db.execute(
        f"SELECT at, {packed}, {', '.join(columns)} FROM {table} WHERE {_IN_SPAN} ORDER BY id", span
    ):
        row = [datetime.fromtimestamp(at, zone).isoformat(timespec="seconds"), *map(_cell, values)]
        cells = _point_cells(unpack(points), places[layout], len(names)) if points else ""
        if table == "readings":  # millions of cells, none of which needs quoting
            file.write(f"{','.join(row)}{cells}\r\n")
        else:
            writer.writerow(row + cells.split(",")[1:])


def _point_cells(values: NDArray[np.float32], places: NDArray[np.intp], width: int) -> str:
    """Each cell with a comma before it. A row repeats a few values, so each of those is formatted once."""
    known = ~np.isnan(values)
    distinct, which = np.unique(values[known], return_inverse=True)
    texts = np.array([b",", *map(_comma_and_cell, distinct.tolist())])
    chosen = np.zeros(width, np.intp)
    chosen[places[known]] = which + 1
    return texts.take(chosen).tobytes().translate(None, b"\0").decode()


@lru_cache(maxsize=2**16)
def _comma_and_cell(value: float) -> bytes:
    return f",{_cell(value)}".encode()


def _point_columns(
    db: sqlite3.Connection, table: str, span: tuple[float, float]
) -> tuple[list[str], dict[int, NDArray[np.intp]]]:
    """Every point that the site had in the span, and where each layout's values go among them."""
    columns: dict[str, int] = {}
    places = {}
    if table in _WITH_POINTS:
        for [layout] in db.execute(f"SELECT DISTINCT layout FROM {table} WHERE {_IN_SPAN}", span).fetchall():
            names = stored_names(db, layout)[table]
            places[layout] = np.array([columns.setdefault(name, len(columns)) for name in names])
    return list(columns), places


@lru_cache(maxsize=2**14)
def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return safe_text(value)
    return "" if value is None or math.isnan(value) else f"{round(value, 3):.10g}"

"""A table of utilisation or power, with or without times. Columns of anything else are passed over."""

import re
from pathlib import Path

import numpy as np

from coolward.plugins import Array, CoolwardError
from coolward.plugins.tables import Table, name_key, read_table
from coolward.sim.workload.trace import DAY_S, SAMPLE_S, Series, power_share

_KW_PER = {"W": 1e-3, "kW": 1.0, "MW": 1e3}
_TIME = re.compile(r"time|date|elapsed|^(t|ts|s|secs?|seconds?|mins?|minutes?|h|hours?)$")
_POWER = re.compile("power|watt|kw$")
_UTILISATION = re.compile("cpu|util|load|usage")
_NOT_THE_RACKS = re.compile("mem|disk|net|crac|crah|cool|fan|chill|humid|temp|factor")


def read_load_table(path: Path) -> Series:
    table = read_table(path, readings=True)
    time_columns = _time_columns(table)
    times_s = table.elapsed_s(*time_columns) if time_columns else np.arange(len(table), dtype=float) * SAMPLE_S
    order = np.argsort(times_s, kind="stable")
    table, times_s = table.take(order), times_s[order] - times_s.min()
    if (repeats := np.flatnonzero(np.diff(times_s) == 0)).size:
        raise table.error(repeats[0] + 1, time_columns[-1], "is there twice. Give each time one row")
    if times_s[-1] > DAY_S * len(table):
        raise CoolwardError(f"The rows of the workload {path} are days apart. Give its times as dates or in seconds.")

    keys = [name_key(name) for name in table.names]
    columns = [c for c, key in enumerate(keys) if c not in time_columns and not _NOT_THE_RACKS.search(key)]
    if power := [c for c in columns if table.unit(c) in _KW_PER or _POWER.search(keys[c])]:
        return _power(table, _parts(power, keys), times_s)
    named = [c for c in columns if _UTILISATION.search(keys[c])]
    if utilisation := named or [c for c in columns if table.unit(c) == "%" or not table.has_header]:
        return _utilisation(table, _parts(utilisation, keys), times_s)
    raise CoolwardError(
        f"The workload {path} has no column of utilisation or power among {', '.join(table.names[:8])[:200]}. "
        "Name each such column like cpu_pct or rack01_kw."
    )


def _time_columns(table: Table) -> list[int]:
    """None, one, or a date's and a clock's."""
    if not table.has_header:
        first = table.text(0)
        counts = all(cell.replace(".", "", 1).isdigit() for cell in first)
        is_time = not counts or (len(table) > 2 and (np.diff(table.column(0)) > 1).all())
        return [0] if is_time and len(table.names) > 1 else []
    keys = [name_key(name) for name in table.names]
    if "date" in keys and "time" in keys:
        return [keys.index("date"), keys.index("time")]
    return [c for c, key in enumerate(keys) if _TIME.search(key) and not _UTILISATION.search(key)][:1]


def _parts(columns: list[int], keys: list[str]) -> list[int]:
    """In the order of their names, with rack2 before rack10. A total beside its parts is not one more rack."""
    columns = sorted(columns, key=lambda column: re.sub(r"\d+", lambda digits: digits[0].zfill(9), keys[column]))
    return [column for column in columns if "total" not in keys[column]] or columns


def _utilisation(table: Table, columns: list[int], times_s: Array) -> Series:
    values = _within(table, columns, 100, "is not a utilisation from 0 to 100 %. Correct it, or name the column power")
    in_percent = values.max() > 1 or any(table.unit(column) == "%" for column in columns)
    return Series(table.path.name, times_s, power_share(values / 100 if in_percent else values))


def _power(table: Table, columns: list[int], times_s: Array) -> Series:
    values = _within(table, columns, np.inf, "is negative. Correct it")
    highest = values.max(axis=0)
    shares = np.divide(values, highest, out=np.zeros_like(values), where=highest > 0)
    kw_per = np.array([_KW_PER.get(table.unit(column) or "", np.nan) for column in columns])
    return Series(table.path.name, times_s, shares, None if np.isnan(kw_per).any() else values * kw_per)


def _within(table: Table, columns: list[int], highest: float, complaint: str) -> Array:
    values = table.numbers(columns)
    if (wrong := np.argwhere((values < 0) | (values > highest))).size:
        raise table.error(wrong[0, 0], columns[wrong[0, 1]], complaint)
    return values

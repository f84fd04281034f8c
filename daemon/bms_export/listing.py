"""An export's points as CSV: what was read of each, with blank columns that make it a mapping."""

import csv
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TextIO

import numpy as np

from coolward.daemon.bms_export.mapping import COLUMNS
from coolward.daemon.bms_export.trend import Trend, one_at_a_time
from coolward.plugins import CoolwardError
from coolward.plugins.tables import safe_text


def write_listing(trends: Iterable[Trend], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*COLUMNS, "readings", "first", "last", "min", "mean", "max", "problem"])
    for trend in trends:
        writer.writerow([safe_text(trend.names[0]), "", "", "", trend.unit, *_seen(trend)])


def _seen(trend: Trend) -> list[object]:
    order = np.argsort(trend.at, kind="stable")
    try:
        values = one_at_a_time([trend], trend.at[order], order, trend.values())
    except CoolwardError as error:
        return [0, *[""] * 5, safe_text(str(error))]
    at, values = trend.at[order][~np.isnan(values)], values[~np.isnan(values)]
    if not values.size:
        return [0]
    span = (f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}" for seconds in (at.min(), at.max()))
    return [values.size, *span, *(f"{figure:.8g}" for figure in (values.min(), values.mean(), values.max()))]

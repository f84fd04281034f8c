"""The report as one HTML file, with no script and nothing to fetch."""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from coolward.daemon.history.reader import Periods
from coolward.daemon.report.findings import Findings
from coolward.daemon.report.trial import Pairs
from coolward.plugins import Array

WIDTH, HEIGHT = 800, 160
_BINS = 400


class Chart(NamedTuple):
    title: str
    ticks: list[float]  # from the top down
    lines: dict[str, str]  # an SVG path under each label


def templates(zone: ZoneInfo) -> Environment:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"number": number, "duration": duration, "moment": partial(moment, zone=zone)}
    return environment


def render_page(findings: Findings, periods: Periods, trials: Sequence[Pairs], zone: ZoneInfo) -> str:
    def across(at: Array) -> Array:
        return (at - findings.start) / (findings.end - findings.start or 1)

    bins, which = np.unique((across(periods.at) * _BINS).astype(int), return_inverse=True)

    def binned(values: Array) -> Array:
        seconds = periods.seconds * np.isfinite(values)
        weights = np.bincount(which, seconds)
        return np.bincount(which, np.nan_to_num(values) * seconds) / np.where(weights > 0, weights, np.nan)

    hottest_c = np.full(len(bins), np.nan)
    np.fmax.at(hottest_c, which, periods.max_inlet_c)
    # Where racks have their own redlines, the hottest inlet says nothing of whether one was passed.
    redlines_c = {rack.redline_c for rack in findings.racks}
    redline_c = np.full(len(bins), redlines_c.pop() if len(redlines_c) == 1 else math.nan)
    lines = {"Hottest inlet": hottest_c, "Supply": binned(periods.supply_c), "Redline": redline_c}
    air = _chart("Air, °C", bins / _BINS, lines)
    if len(trials) == 1 and len((pairs := trials[0]).at) > 1:
        lines = {"Policy": pairs.cooling_kw[:, 1], "Baseline": pairs.cooling_kw[:, 0]}
        energy = _chart("Cooling power in each pair of blocks, kW", across(pairs.at), lines, floor=0)
    else:
        labels = {"Metered": periods.cooling_metered, "Estimated": ~periods.cooling_metered}
        lines = {label: binned(np.where(applies, periods.cooling_kw, np.nan)) for label, applies in labels.items()}
        energy = _chart("Cooling power, kW", bins / _BINS, lines, floor=0)
    template = templates(zone).get_template("report.html.j2")
    return template.render(report=findings, zone=zone.key, energy=energy, air=air, width=WIDTH, height=HEIGHT)


def number(value: float, decimals: int = 0) -> str:
    """What is small keeps two digits, so that a few seconds over a redline never read as none."""
    if 1e-3 <= abs(value) < 10 ** (1 - decimals):
        return f"{value:.2g}"
    return "–" if math.isnan(value) else f"{value:z,.{decimals}f}"


def duration(hours: float) -> str:
    if 0 < hours < 1 / 60:
        return f"{number(hours * 3600)} s"
    return f"{number(hours * 60)} minutes" if 0 < hours < 1 else f"{number(hours, 1)} hours"


def moment(at: float, *, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M}"


def _chart(title: str, across: Array, lines: dict[str, Array], floor: float = math.inf) -> Chart | None:
    lines = {label: values for label, values in lines.items() if np.isfinite(values).any()}
    if not lines:
        return None
    least, most = min(floor, np.nanmin(list(lines.values()))), np.nanmax(list(lines.values()))
    rough = max(most - least, 1) / 4
    step = next(step for factor in (1, 2, 5, 10) if (step := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    ticks = step * np.arange(math.floor(most / step) + 1, math.floor(least / step) - 1, -1)
    scale = HEIGHT / (ticks[0] - ticks[-1])
    paths = {label: _path(across * WIDTH, (ticks[0] - values) * scale) for label, values in lines.items()}
    return Chart(title, ticks.tolist(), paths)


def _path(x: Array, y: Array) -> str:
    """Broken where a value is unknown, or the data have a gap."""
    steps = np.diff(x, prepend=-np.inf)
    joined = np.isfinite(np.roll(y, 1)) & (steps <= 3 * np.median(steps[1:] if len(x) > 1 else 0))
    points = zip(x.tolist(), y.tolist(), joined.tolist(), strict=True)
    return "".join(f"L{x:.1f} {y:.1f}" if line else f"M{x:.1f} {y:.1f}h0" for x, y, line in points if math.isfinite(y))

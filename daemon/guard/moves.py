"""How far one setpoint may move. Warming is any move towards less cooling: warmer air, or a slower fan."""

import math
from functools import lru_cache

import numpy as np

from coolward.plugins import Kind, Knob, Limits, Site
from coolward.plugins.physics import relative_humidity_pct

HOT_STEP = {Kind.TEMPERATURE: -1.0, Kind.FAN: 10.0}  # K and percent: each cooling step
# What a move is assumed to add to the hottest inlet. A hall short of air gains 0.1–0.3 K for each percent of fan.
K_PER_UNIT = {Kind.TEMPERATURE: 1.0, Kind.FAN: 0.2}
SLACK = 1e-6


def same(knob: Knob, one: float, other: float) -> bool:
    return abs(one - other) < knob.resolution / 2


def warmer(kind: Kind, one: float, other: float) -> float:
    return min(one, other) if kind is Kind.FAN else max(one, other)


def cooler(kind: Kind, one: float, other: float) -> float:
    return max(one, other) if kind is Kind.FAN else min(one, other)


def warming(kind: Kind, old: float, new: float) -> float:
    return old - new if kind is Kind.FAN else new - old


def step_limit(limits: Limits, kind: Kind) -> float:
    return {Kind.TEMPERATURE: limits.supply_step_c, Kind.FAN: limits.fan_step_pct}.get(kind, limits.humidity_step_pct)


def fit(kind: Kind, knob: Knob, value: float) -> float:
    """The nearest value that the device can hold, inside its range and on the side of more cooling."""
    inside = min(max(value, knob.low), knob.high)
    rounded = knob.ceil(inside) if kind is Kind.FAN else knob.floor(inside)
    return min(max(rounded, knob.ceil(knob.low)), knob.floor(knob.high))


def coolest(kind: Kind, knob: Knob) -> float:
    return fit(kind, knob, cooler(kind, knob.low, knob.high))


def fall_back(kind: Kind, knob: Knob, live: float) -> float:
    """Never takes cooling away. A humidity setpoint has no colder side, and one that cannot be read has no live one."""
    fallback = fit(kind, knob, knob.fallback)
    return fallback if kind is Kind.HUMIDITY or math.isnan(live) else cooler(kind, live, fallback)


def allowance(site: Site, kind: Kind, knob: Knob, since_warmed_s: float) -> float:
    """One step a control interval or, for a register coarser than the step, one count every few."""
    step = step_limit(site.limits, kind)
    intervals = math.ceil(knob.resolution / step - SLACK)
    due = since_warmed_s >= intervals * site.control_interval_s - SLACK
    return max(step, knob.resolution) if due else 0.0


def towards(knob: Knob, current: float, wanted: float, reach: float) -> float:
    """As far from `current` towards `wanted` as whole counts within `reach` go, if that is inside the range."""
    if wanted > current:
        value = max(current, knob.floor(min(wanted, current + reach)))
    else:
        value = min(current, knob.ceil(max(wanted, current - reach)))
    return value if knob.low - SLACK <= value <= knob.high + SLACK else current


@lru_cache(maxsize=1024)
def humidity_at_pct(return_c: float, dew_point_c: float) -> float:
    """Warmer air reads a lower relative humidity, so the same setpoint would start the humidifiers."""
    return float(relative_humidity_pct(np.array(return_c), dew_point_c))

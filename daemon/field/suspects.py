"""Readings that a working sensor could give, but not beside the others."""

import numpy as np

from coolward.plugins import Array, Mask

HIGH_K = 20.0  # over both its redline and the hall's median
LOW_K, FAR_LOW_K = 3.0, 8.0  # under the coldest supply air: alone, and in any company
HEATING_K = 10.0  # no unit warms its air by this much
SATURATED_PCT = 99.0  # where a wet or failed humidity sensor ends up
DEW_APART_K = 6.0  # a hall's air mixes, so that its dew point is much the same everywhere


def odd_inlets(inlet_c: Array, redline_c: Array, coldest_supply_c: float) -> Mask:
    """Those that are far hotter than the rest, and those that are colder than any air in the hall."""
    high, low = inlet_c > redline_c + HIGH_K, inlet_c < coldest_supply_c - LOW_K
    if high.any() or low.any():
        median_c = np.nanmedian(inlet_c)
        high &= inlet_c > median_c + HIGH_K
        low &= (inlet_c < median_c - LOW_K) | (inlet_c < coldest_supply_c - FAR_LOW_K)
    return high | low


def odd_unit_air(supply_c: Array, return_c: Array, inlet_c: Array) -> tuple[Mask, Mask]:
    """The supply sensors and the return sensors by which a unit heats its air. The racks say which is wrong."""
    heating = supply_c > return_c + HEATING_K
    if not heating.any() or np.isnan(inlet_c).all():
        return heating, heating
    hot_supply = supply_c > np.nanmedian(inlet_c) + HEATING_K / 2
    return heating & hot_supply, heating & ~hot_supply


def odd_humidities(humidity_pct: Array, dew_point_c: Array) -> Mask:
    """It takes three sensors to tell which one is far from the others."""
    odd: Mask = humidity_pct >= SATURATED_PCT
    others_c = dew_point_c[~odd & ~np.isnan(dew_point_c)]
    if len(others_c) >= 3 and others_c.max() - others_c.min() > DEW_APART_K:
        odd |= np.abs(dew_point_c - np.median(others_c)) > DEW_APART_K
    return odd

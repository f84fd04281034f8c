"""Follows each stretch of time in which any rack of a tenant is hot, outside its humidity limits or unread."""

from typing import Any, Literal

import numpy as np

from coolward.daemon.history.humidity import Humidity
from coolward.plugins import Array, Site

Breach = Literal["temperature", "humidity", "unread"]


class Excursions:
    """Each is the values of a row. It is stored while still open, and replaced as it grows."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._rented = np.array([rack.tenant is not None for rack in site.racks])
        self._open: dict[tuple[str | None, Breach], dict[str, Any]] = {}

    def open(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self._open.values()]

    def add(
        self, start: dict[str, float], seconds: float, broken: bool, rack_c: Array, humidity: Humidity
    ) -> list[dict[str, Any]]:
        """Takes in a poll, and returns the excursions that it ends. A gap in the record ends them all."""
        before, self._open = self._open, {}
        for breach, (beyond, values) in self._breaches(rack_c, humidity).items():
            for index in np.flatnonzero(self._rented & (beyond > 0)).tolist():
                rack = self._site.racks[index]
                if (key := (rack.tenant, breach)) not in self._open:
                    new = {**start, "seconds": 0.0, "tenant": rack.tenant, "breach": breach, "beyond": 0.0}
                    self._open[key] = new if broken else before.pop(key, new)
                    self._open[key]["seconds"] += seconds
                if beyond[index] > self._open[key]["beyond"]:
                    self._open[key] |= {"rack": rack.name, "worst": values[index], "beyond": beyond[index]}
        return list(before.values())

    def _breaches(self, rack_c: Array, humidity: Humidity) -> dict[Breach, tuple[Array, Array]]:
        """How far each rack is beyond its limit, and its reading."""
        driest_pct, wettest_pct = self._site.humidity_range_pct
        dry_pct, wet_pct = driest_pct - humidity.lowest_pct, humidity.highest_pct - wettest_pct
        furthest_pct = np.where(dry_pct > wet_pct, humidity.lowest_pct, humidity.highest_pct)
        return {
            "temperature": (rack_c - self._site.redline_c, rack_c),
            "humidity": (np.fmax(dry_pct, wet_pct), furthest_pct),
            "unread": (np.isnan(rack_c).astype(float), rack_c),
        }

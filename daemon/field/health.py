"""Sensor health: between polling and the guard, it says what each reading is worth."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.config.wiring import Wiring
from coolward.daemon.field import suspects
from coolward.daemon.field.gateways import Moves, group_inlets
from coolward.daemon.field.inlets import InletWatch
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.sensors import Sensors
from coolward.plugins import Array, Kind, Mask, Signal, Site
from coolward.plugins.catalogue import Point, Quality
from coolward.plugins.physics import dew_point_c

LEAST_K_PER_PCT = 0.05  # what a slower fan adds to an inlet, in a hall with air to spare
MISSED_REPORTS = 3  # by its `age` point, before a reading is stale
_HUMID_AIR = {Signal.INLET_HUMIDITY: Signal.INLET, Signal.RETURN_HUMIDITY: Signal.RETURN}


class Readings(NamedTuple):
    """One poll. `read`, `values` and `quality` follow the layout."""

    read: Array  # all that is plausible
    values: dict[Point, Array]  # NaN where it may not be used; a hot inlet always may
    quality: NDArray[np.int8]
    estimate_c: Array  # for each inlet
    dew_points_c: Array  # by the sensors that are not suspect, rising
    overdue: bool  # an inlet has yet to answer our moves
    unseen_k: float


class Health:
    def __init__(self, site: Site, wiring: Wiring, layout: Layout) -> None:
        self.sensors = Sensors(site, wiring, layout)
        self._site, self._layout = site, layout
        self._redline_c = np.repeat(site.redline_c, site.has_inlet.shape[1])
        devices: list[str | None] = [None] * site.has_inlet.size
        stated_s = np.zeros(site.has_inlet.size)
        for sensor in self.sensors.inlets:
            device = devices[sensor.place] = sensor.point.address.device
            stated = site.racks[sensor.point.owner].report_every_s or wiring.devices[device].report_every_s
            stated_s[sensor.place] = stated or 0
        self.inlets = InletWatch(site, stated_s, group_inlets(devices))
        self._muted = np.zeros(layout.size, bool)
        self._muted_names: frozenset[str] = frozenset()
        self._watched = site.has_inlet.ravel()
        self._screened_at: float | None = None
        self._settings = np.full((2, len(site.cracs)), np.nan)
        self._age_s = np.full(site.has_inlet.size, np.nan)

    def mute(self, names: frozenset[str]) -> None:
        """Replaces the set of muted sensors."""
        if names == self._muted_names:
            return
        self._muted_names = names
        self._muted[:] = False
        self._muted[[self.sensors.by_name[name].place for name in names]] = True
        self._watched = self._site.has_inlet.ravel() & ~self._muted[self._layout.slices[Signal.INLET]]

    def believe(self, names: Collection[str]) -> None:
        sensors = (self.sensors.by_name[name] for name in names)
        self.inlets.believe([sensor.place for sensor in sensors if sensor.point.signal is Signal.INLET])

    @property
    def watched(self) -> Mask:
        """Like `Site.has_inlet`: the inlets that are not muted."""
        return self._watched.reshape(self._site.has_inlet.shape)

    def screen(self, now: float, raw: Array, late: Mask | None) -> Readings:
        """`raw` follows the layout. `late` marks what is kept from a device that missed its last poll."""
        layout = self._layout
        seconds, self._screened_at = now - (now if self._screened_at is None else self._screened_at), now
        plausible = (raw >= layout.low) & (raw <= layout.high)
        read = np.where(plausible, raw, np.nan)
        quality = np.where(plausible, Quality.GOOD if late is None else late, Quality.BAD.value).astype(np.int8)
        quality[self._muted] = Quality.MUTED
        part = layout.parts(np.where(self._muted, np.nan, read))

        def set_aside(signal: Point, which: Mask, why: Quality, but: Mask | None = None) -> None:
            if which.any():
                quality[layout.slices[signal]][which] = why
                part[signal][which if but is None else which & ~but] = np.nan

        inlet_c, supply_c = part[Signal.INLET], part[Signal.SUPPLY]
        # A unit that gives zeros for all its setpoints has not been told to stop its fan.
        no_setpoint = np.isnan(part[Kind.TEMPERATURE])
        for kind in Kind if no_setpoint.any() else ():
            set_aside(kind, no_setpoint & (part[kind] == 0), Quality.BAD)
        reported = None
        if layout.wired[Signal.INLET_LINK]:
            set_aside(Signal.INLET, (part[Signal.INLET_LINK] == 0) & self._watched, Quality.STALE)
        if layout.wired[Signal.INLET_AGE]:
            reported, self._age_s = part[Signal.INLET_AGE] < self._age_s, part[Signal.INLET_AGE]
            set_aside(Signal.INLET, (self._age_s > self._oldest_s()) & self._watched, Quality.STALE)
        odd_supply, odd_return = suspects.odd_unit_air(supply_c, part[Signal.RETURN], inlet_c)
        set_aside(Signal.SUPPLY, odd_supply, Quality.SUSPECT)
        set_aside(Signal.RETURN, odd_return, Quality.SUSPECT)

        asked_c = np.where(self._site.on_return, np.nan, part[Kind.TEMPERATURE])
        high, low = suspects.odd_inlets(inlet_c, self._redline_c, np.fmin.reduce(np.fmin(supply_c, asked_c)))
        believed_c = np.where(high | low, np.nan, inlet_c)
        screened = self.inlets.screen(believed_c, self._watched, reported, self._moves(part), seconds)
        hot = inlet_c >= self._redline_c  # one reading may always add cooling
        set_aside(Signal.INLET, high | low | (screened.fallen & ~np.isnan(inlet_c)), Quality.SUSPECT, but=hot)
        set_aside(Signal.INLET, screened.frozen, Quality.FROZEN, but=hot)

        dew_c = np.empty(0)
        if humid := [signal for signal in _HUMID_AIR if layout.wired[signal]]:
            air_c = {Signal.INLET: np.where(screened.frozen | screened.fallen, np.nan, believed_c)}
            humidity_pct = np.concatenate([part[signal] for signal in humid])
            dew_c = dew_point_c(np.concatenate([(part | air_c)[_HUMID_AIR[signal]] for signal in humid]), humidity_pct)
            if (odd := suspects.odd_humidities(humidity_pct, dew_c)).any():
                for signal, which in zip(humid, np.split(odd, [part[humid[0]].size]), strict=False):
                    set_aside(signal, which, Quality.SUSPECT, but=which)
            dew_c = np.sort(dew_c[~odd & ~np.isnan(dew_c)])
        estimate_c = np.fmax(screened.estimate_c, inlet_c)
        return Readings(read, part, quality, estimate_c, dew_c, screened.overdue, screened.unseen_k)

    def _oldest_s(self) -> Array:
        return np.asarray(np.maximum(MISSED_REPORTS * self.inlets.usual_period_s, self._site.limits.stale_after_s))

    def _moves(self, part: dict[Point, Array]) -> Moves:
        """The mean over the units that are not stopped."""
        settings = np.array([part[Kind.TEMPERATURE], part[Kind.FAN]])
        if settings.tobytes() == self._settings.tobytes():
            return Moves(0, 0, 0)
        running = part[Signal.RUNNING] != 0
        supply_k, fan_pct = np.nansum((settings - self._settings)[:, running], axis=1) / max(running.sum(), 1)
        self._settings = np.where(np.isnan(settings), self._settings, settings)
        return Moves(supply_k, supply_k - LEAST_K_PER_PCT * fan_pct, supply_k - Kind.FAN.spec.headroom_k * fan_pct)

"""Sensor health: between polling and the guard, it says what each reading is worth."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.config.wiring import Wiring
from coolward.daemon.field import suspects
from coolward.daemon.field.gateways import Moves, group_inlets
from coolward.daemon.field.inlets import InletWatch, Screened
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.sensors import Sensors
from coolward.plugins import Array, Kind, Mask, Signal, Site
from coolward.plugins.catalogue import Equipment, Point, Quality
from coolward.plugins.cost import known_mean
from coolward.plugins.physics import dew_point_c

LEAST_K_PER_PCT = 0.05  # what a slower fan adds to an inlet, in a hall with air to spare
IDLE_LOAD = 0.5  # of the mean rack's: any rack's place has the air for this
LIVE_CHANGES = 3  # a gateway's stand-in for a sensor that it does not hear changes less often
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
    habits: Array | None  # like `Screened.habits`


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
        self._inlet_c = np.full(site.has_inlet.size, np.nan)
        self._stale_changes = np.zeros(site.has_inlet.size, int)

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
        if self._site.groups:
            raw, late = raw[layout.source], None if late is None else late[layout.source]
        plausible = (raw >= layout.low) & (raw <= layout.high)
        read = np.where(plausible, raw, np.nan)
        self._quality = np.where(plausible, Quality.GOOD.value, Quality.BAD.value).astype(np.int8)
        if late is not None:
            self._quality[plausible & late] = Quality.LATE
        self._quality[self._muted] = Quality.MUTED
        self._values = layout.parts(np.where(self._muted, np.nan, read))
        inlet_c = self._values[Signal.INLET].copy()
        reported = self._screen_reports()
        self._screen_units()
        self._pressure_as_speed()
        screened = self._screen_inlets(reported, seconds)
        self._heed_live_heat(inlet_c)
        estimate_c = np.fmax(screened.estimate_c, self._values[Signal.INLET])
        doubts = screened.overdue, screened.unseen_k, screened.habits
        return Readings(read, self._values, self._quality, estimate_c, self._dew_points_c(), *doubts)

    def _set_aside(self, point: Point, which: Mask, why: Quality, still_used: Mask | None = None) -> None:
        if which.any():
            self._quality[self._layout.slices[point]][which] = why
            self._values[point][which if still_used is None else which & ~still_used] = np.nan

    def _screen_reports(self) -> Mask | None:
        """Heeds the `link` and `age` points. Returns the inlets whose age shows a new report."""
        if self._layout.wired[Signal.INLET_LINK]:
            self._set_aside(Signal.INLET, (self._values[Signal.INLET_LINK] == 0) & self._watched, Quality.STALE)
        if not self._layout.wired[Signal.INLET_AGE]:
            return None
        before_s, self._age_s = self._age_s, self._values[Signal.INLET_AGE]
        oldest_s = np.maximum(MISSED_REPORTS * self.inlets.usual_period_s, self._site.limits.stale_after_s)
        self._set_aside(Signal.INLET, (self._age_s > oldest_s) & self._watched, Quality.STALE)
        return self._age_s < before_s

    def _heed_live_heat(self, inlet_c: Array) -> None:
        """A reading that goes on changing is live, whatever its `link` or `age` says, and may then add cooling."""
        stale = self._quality[self._layout.slices[Signal.INLET]] == Quality.STALE.value
        self._stale_changes = (self._stale_changes + (np.abs(inlet_c - self._inlet_c) > 0)) * stale
        hot = (self._stale_changes >= LIVE_CHANGES) & (inlet_c >= self._redline_c)
        self._values[Signal.INLET][hot], self._inlet_c = inlet_c[hot], inlet_c

    def _screen_units(self) -> None:
        values = self._values
        # A unit that gives zeros for all its setpoints has not been told to stop its fan.
        no_setpoint = np.isnan(values[Kind.TEMPERATURE])
        for kind in Kind if no_setpoint.any() else ():
            if kind.spec.of is Equipment.CRAC and values[kind].size:
                self._set_aside(kind, no_setpoint & (values[kind] == 0), Quality.BAD)
        odd_supply, odd_return = suspects.odd_unit_air(
            values[Signal.SUPPLY], values[Signal.RETURN], values[Signal.INLET]
        )
        self._set_aside(Signal.SUPPLY, odd_supply, Quality.SUSPECT)
        self._set_aside(Signal.RETURN, odd_return, Quality.SUSPECT)

    def _pressure_as_speed(self) -> None:
        site = self._site
        for number, group in enumerate(site.groups):
            if group.pressure:
                speed_pct = group.speed_pct(self._values[Kind.PRESSURE][number])
                self._values[Kind.FAN][site.members[len(site.cracs) + number]] = speed_pct

    def _screen_inlets(self, reported: Mask | None, seconds: float) -> Screened:
        inlet_c, asked_c = self._values[Signal.INLET], self._values[Kind.TEMPERATURE]
        supply_c = np.fmin(self._values[Signal.SUPPLY], np.where(self._site.on_return, np.nan, asked_c))
        odd = suspects.odd_inlets(inlet_c, self._redline_c, np.fmin.reduce(supply_c))
        sound_c = np.where(odd, np.nan, inlet_c)
        screened = self.inlets.screen(sound_c, self._loads(), self._watched, reported, self._moves(), seconds)
        hot = inlet_c >= self._redline_c  # one reading may always add cooling
        self._set_aside(Signal.INLET, odd | (screened.fallen & ~np.isnan(inlet_c)), Quality.SUSPECT, hot)
        self._set_aside(Signal.INLET, screened.frozen, Quality.FROZEN, hot)
        return screened

    def _loads(self) -> Array:
        """For each inlet, its rack's load over the mean rack's."""
        rack_kw = self._values[Signal.RACK_POWER]
        load = np.maximum(rack_kw / (known_mean(rack_kw) or np.nan), IDLE_LOAD)
        return np.repeat(load, self._site.has_inlet.shape[1])

    def _dew_points_c(self) -> Array:
        """Rising, by the humidity sensors that are not suspect. A suspect one is still judged against the limits."""
        slices, humid = self._layout.slices, [signal for signal in _HUMID_AIR if self._layout.wired[signal]]
        if not humid:
            return np.empty(0)
        humidity_pct = np.concatenate([self._values[signal] for signal in humid])
        air_c = np.concatenate([self._values[_HUMID_AIR[signal]] for signal in humid])
        air_c[np.concatenate([self._quality[slices[_HUMID_AIR[signal]]] for signal in humid]) > Quality.LATE] = np.nan
        dew_c = dew_point_c(air_c, humidity_pct)
        if (odd := suspects.odd_humidities(humidity_pct, dew_c)).any():
            self._quality[np.r_[tuple(slices[signal] for signal in humid)][odd]] = Quality.SUSPECT
        return np.sort(dew_c[~odd & ~np.isnan(dew_c)])

    def _moves(self) -> Moves:
        """The mean over the units that are not stopped."""
        settings = np.array([self._values[Kind.TEMPERATURE], self._values[Kind.FAN]])
        if settings.tobytes() == self._settings.tobytes():
            return Moves(0, 0, 0)
        running = self._values[Signal.RUNNING] != 0
        supply_k, fan_pct = np.nansum((settings - self._settings)[:, running], axis=1) / max(running.sum(), 1)
        self._settings = np.where(np.isnan(settings), self._settings, settings)
        return Moves(supply_k, supply_k - LEAST_K_PER_PCT * fan_pct, supply_k - Kind.FAN.spec.headroom_k * fan_pct)

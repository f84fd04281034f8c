"""Turns one poll's screened readings into the frozen snapshot that the policy and the guard see."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from coolward.daemon.config.wiring import Wiring
from coolward.daemon.field.health import Readings
from coolward.daemon.field.layout import Layout
from coolward.daemon.field.metering import Metering
from coolward.plugins import Array, Kind, Mask, Setpoints, Signal, Site, Snapshot
from coolward.plugins.catalogue import Equipment, Point, Quality

RETURN_OFFSET_DEADBAND_K = 0.4  # above the noise of two sensors, so that a steady unit gets no writes
INTERLOCKS = [signal for signal in Signal if signal.spec.of is Equipment.INTERLOCK]
_NEEDED = (Kind.TEMPERATURE, Signal.SUPPLY, Signal.RETURN, Signal.RUNNING)


def _wired(site: Site, wiring: Wiring, *signals: Signal) -> Mask:
    """The units that have any of these."""
    return np.isin(np.arange(len(site.cracs)), [point.owner for point in wiring.inputs if point.signal in signals])


class Snapshots:
    """It remembers what stands until it is read again: the interlocks, which units run, and their return offsets."""

    def __init__(self, site: Site, wiring: Wiring, layout: Layout, interlocks_on: Collection[Signal] = ()) -> None:
        self._site, self._layout = site, layout
        self._fieldless = [each for each in Signal if layout.wired[each] and each.spec.field not in Snapshot.__slots__]
        self._kinds = [kind for kind in Kind if layout.wired[kind] or kind.spec.field in Setpoints.__slots__]
        self._has_running, self._has_valve = (_wired(site, wiring, each) for each in (Signal.RUNNING, Signal.VALVE))
        # A group's setpoint is read elsewhere, and so says nothing of whether the unit answers.
        shared = np.array([Kind.TEMPERATURE in crac.shared for crac in site.cracs])
        self._known_by_air = shared & _wired(site, wiring, Signal.SUPPLY, Signal.RETURN)
        self.interlocks_on = frozenset(signal for signal in interlocks_on if layout.wired[signal])
        self._return_offset_k = np.zeros(len(site.cracs))
        self._any_on_return = bool(site.on_return.any())
        self._fixed_fans = np.array([crac.fan is None for crac in site.cracs])
        self.metering = Metering(site)
        self.running = np.ones(len(site.cracs), bool)

    def freeze(self, now: float, readings: Readings, watched: Mask, movable: Mask) -> Snapshot:
        """`movable` follows `Site.owners`."""
        part, shape = readings.values, self._site.has_inlet.shape
        wired, slices, units = self._layout.wired, self._layout.slices, len(self._site.cracs)
        quality: dict[str, Any] = {point: readings.quality[slices[point]] for point in (*_NEEDED, *wired)}
        offset_k, dew_points_c = self._offset_k(part), [math.nan, math.nan, *readings.dew_points_c[-2:].tolist()]
        known = np.where(quality[Signal.RUNNING] == Quality.MUTED.value, True, self.running)
        self.running = np.where(np.isnan(part[Signal.RUNNING]), known, part[Signal.RUNNING] != 0)
        interlock_unread = self._read_interlocks(readings)
        late = (quality[Signal.INLET] == Quality.LATE.value).any()
        rack_c, muted_racks = self._rack_c(readings.estimate_c.reshape(shape), watched)
        setpoints = {kind: part[kind] for kind in self._kinds} | {
            Kind.TEMPERATURE: part[Kind.TEMPERATURE] - offset_k,
            Kind.FAN: np.where(self._fixed_fans, 100, part[Kind.FAN]),
        }
        habits = (None, None) if readings.habits is None else readings.habits.reshape(2, *shape).max(axis=2)
        snapshot = Snapshot(
            time_s=now,
            inlet_c=part[Signal.INLET].reshape(shape),
            rack_c=rack_c,
            rack_kw=part[Signal.RACK_POWER],
            inlet_humidity_pct=part[Signal.INLET_HUMIDITY].reshape(shape),
            supply_c=part[Signal.SUPPLY],
            return_c=part[Signal.RETURN],
            return_humidity_pct=part[Signal.RETURN_HUMIDITY],
            crac_kw=part[Signal.CRAC_POWER],
            running=self.running,
            alarmed=np.abs(part[Signal.ALARM]) > 0,
            setpoints=Setpoints.by_kind(setpoints),
            return_offset_k=offset_k,
            dew_point_c=dew_points_c[-1],
            it_kw=self._it_kw(part),
            cooling_kw=self._total_kw(part, Signal.COOLING_POWER, Signal.CRAC_POWER),
            fire=Signal.FIRE in self.interlocks_on,
            leak=Signal.LEAK in self.interlocks_on,
            doubtful=bool(late) or interlock_unread or readings.overdue,
            movable=movable[:units],
            unsteered=tuple(units + int(index) for index in np.flatnonzero(~movable[units:])),
            agreed_dew_point_c=dew_points_c[-2],
            unseen_k=readings.unseen_k,
            tightest_lost=self._is_tightest_lost(readings),
            muted_racks=muted_racks,
            silent_units=self._silent_units(quality),
            report_every_s=habits[0],
            count_k=habits[1],
            calibration=self.metering.calibration,
            unread_valves=self._unread_valves(quality),
            others={signal: part[signal] for signal in self._fieldless},
            quality=quality,
        )
        self.metering.follow(snapshot)
        return snapshot

    def _rack_c(self, estimate_c: Array, watched: Mask) -> tuple[Array, tuple[int, ...]]:
        rack_c: Array = np.fmax.reduce(estimate_c, axis=1)
        muted = ~watched.any(axis=1)
        if not muted.any():
            return rack_c, ()
        if not np.isnan(rack_c).all():
            rack_c[muted] = (self._site.redline_c - np.nanmedian(self._site.redline_c - rack_c))[muted]
        return rack_c, tuple(np.flatnonzero(muted).tolist())

    def _is_tightest_lost(self, readings: Readings) -> bool:
        over_k = readings.estimate_c.reshape(self._site.has_inlet.shape) - self._site.redline_c[:, None]
        return math.isnan(readings.values[Signal.INLET][np.fmax(over_k, -np.inf).argmax()])

    def _silent_units(self, quality: dict[str, Any]) -> tuple[int, ...]:
        """Its device has missed a poll, or it gives no reading at all, or none of whether it runs."""
        air = np.minimum(quality[Signal.SUPPLY], quality[Signal.RETURN])
        setpoint = np.where(self._known_by_air & (air != Quality.MUTED.value), air, quality[Kind.TEMPERATURE])
        silent = (setpoint == Quality.LATE.value) | (np.minimum(setpoint, air) > Quality.GOOD.value)
        running = quality[Signal.RUNNING]
        silent |= self._has_running & (running != Quality.GOOD.value) & (running != Quality.MUTED.value)
        return tuple(np.flatnonzero(silent).tolist())

    def _unread_valves(self, quality: dict[str, Any]) -> tuple[int, ...]:
        if (valve := quality.get(Signal.VALVE)) is None:
            return ()
        return tuple(
            np.flatnonzero(self._has_valve & (valve != Quality.GOOD.value) & (valve != Quality.MUTED.value)).tolist()
        )

    def _it_kw(self, part: dict[Point, Array]) -> float:
        total_kw, wired = self._total_kw(part, Signal.IT_POWER, Signal.RACK_POWER), self._layout.wired
        if wired[Signal.IT_POWER] or not (self._site.unsensed_racks or wired[Signal.UNSENSED_POWER]):
            return total_kw
        return total_kw + float(part[Signal.UNSENSED_POWER].sum()) if wired[Signal.UNSENSED_POWER] else math.nan

    def _total_kw(self, part: dict[Point, Array], meter: Signal, otherwise: Signal) -> float:
        """No hall runs on nothing, so a total of 0 is a meter that has dropped out."""
        return float(part[meter if self._layout.wired[meter] else otherwise].sum()) or math.nan

    def _offset_k(self, part: dict[Point, Array]) -> Array:
        if self._any_on_return:
            measured_k = np.where(self._site.on_return, part[Signal.RETURN] - part[Signal.SUPPLY], 0)
            moved = np.abs(measured_k - self._return_offset_k) > RETURN_OFFSET_DEADBAND_K
            self._return_offset_k = np.where(moved, measured_k.round(1), self._return_offset_k)
        return self._return_offset_k

    def _read_interlocks(self, readings: Readings) -> bool:
        """An interlock stays on until it reads clear. Returns whether one is unread."""
        wired = [signal for signal in INTERLOCKS if self._layout.wired[signal]]
        unread = {signal for signal in wired if readings.quality[self._layout.slices[signal]].any()}
        on = {signal for signal in wired if (np.abs(readings.values[signal]) > 0).any()}
        self.interlocks_on = frozenset(on | (unread & self.interlocks_on))
        return bool(unread)

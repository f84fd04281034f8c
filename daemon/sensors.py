"""Turns the devices' latest values into a frozen snapshot, and sets aside the readings that cannot be trusted."""

import math
from collections.abc import Iterable

import numpy as np

from coolward.daemon.wiring import PLAUSIBLE, Input, Signal, Wiring
from coolward.plugins import Array, Mask, Setpoints, Site, Snapshot
from coolward.plugins.physics import dew_point_c

LOST_SENSOR_ALLOWANCE_K = 1.0  # a hot spot can warm faster than the hall's mean
STUCK_DRIFT_K = 3.0  # well over a whole-degree sensor's step: only a dead sensor sits still through this…
STUCK_AFTER_S = 1800.0  # …for this long
RETURN_OFFSET_DEADBAND_K = 0.4  # above the noise of two sensors, so that a steady unit gets no writes

_OF_INLETS = (Signal.INLET, Signal.INLET_HUMIDITY)
_OF_HALL = (Signal.IT_POWER, Signal.COOLING_POWER, Signal.FIRE, Signal.LEAK)


class Layout:
    """Gives every input a place in one vector, in which each signal is a slice."""

    def __init__(self, site: Site, wiring: Wiring) -> None:
        self._inlets_per_rack = site.has_inlet.shape[1]
        sizes = dict.fromkeys(Signal, len(site.cracs)) | dict.fromkeys(_OF_INLETS, site.has_inlet.size)
        sizes[Signal.RACK_POWER] = len(site.racks)
        sizes |= {signal: sum(point.signal is signal for point in wiring.inputs) for signal in _OF_HALL}
        ends = np.cumsum(list(sizes.values())).tolist()
        self.slices = {signal: slice(end - size, end) for (signal, size), end in zip(sizes.items(), ends, strict=True)}
        self.size: int = ends[-1]
        self.low, self.high = np.repeat(
            [PLAUSIBLE.get(signal, (-1e12, 1e12)) for signal in sizes], list(sizes.values()), axis=0
        ).T.copy()

    def places(self, inputs: Iterable[Input]) -> list[int]:
        return [
            self.slices[point.signal].start
            + (point.owner * self._inlets_per_rack + point.inlet if point.signal in _OF_INLETS else point.owner)
            for point in inputs
        ]


class Sensors:
    def __init__(self, site: Site, wiring: Wiring) -> None:
        self.layout = Layout(site, wiring)
        self._site = site
        self._inlets = InletWatch(site)
        self._return_offset_k = np.zeros(len(site.cracs))
        self._any_on_return = bool(site.on_return.any())
        self._fixed_fans = np.array([unit for unit, crac in enumerate(site.cracs) if crac.fan is None], int)
        self._wired = {point.signal for point in wiring.inputs}
        self._running = np.ones(len(site.cracs), bool)
        self._interlocks = {Signal.FIRE: False, Signal.LEAK: False}

    @property
    def lost_inlets(self) -> Mask:
        return self._inlets.lost

    def inherit(self, old: "Sensors", same_wiring: bool) -> None:
        self._interlocks = {signal: on and signal in self._wired for signal, on in old._interlocks.items()}
        if same_wiring:
            self._inlets, self._running = old._inlets, old._running

    def freeze(self, now: float, values: Array, late: Mask | None, movable: Mask) -> Snapshot:
        """`values` follows the layout. `late` marks those kept from a device that missed its last poll."""
        layout, shape = self.layout, self._site.has_inlet.shape
        values = np.where((values >= layout.low) & (values <= layout.high), values, np.nan)
        part = {signal: values[where] for signal, where in layout.slices.items()}
        part[Signal.FAN_SETPOINT][self._fixed_fans] = 100
        inlet_c, inlet_humidity_pct = (part[signal].reshape(shape) for signal in _OF_INLETS)
        rack_c = self._inlets.screen(now, inlet_c, self._site.redline_c)
        offset_k = self._offset_k(part)
        self._running = np.where(np.isnan(part[Signal.RUNNING]), self._running, part[Signal.RUNNING] != 0)
        doubtful = self._read_interlocks(part) or (late is not None and self._rests_on(late, inlet_c))
        return Snapshot(
            time_s=now,
            inlet_c=inlet_c,
            rack_c=rack_c,
            rack_kw=part[Signal.RACK_POWER],
            inlet_humidity_pct=inlet_humidity_pct,
            supply_c=part[Signal.SUPPLY],
            return_c=part[Signal.RETURN],
            return_humidity_pct=part[Signal.RETURN_HUMIDITY],
            crac_kw=part[Signal.CRAC_POWER],
            running=self._running,
            alarmed=np.abs(part[Signal.ALARM]) > 0,
            setpoints=Setpoints(
                part[Signal.TEMPERATURE_SETPOINT] - offset_k, part[Signal.FAN_SETPOINT], part[Signal.HUMIDITY_SETPOINT]
            ),
            return_offset_k=offset_k,
            dew_point_c=self._dew_point_c(part),
            it_kw=self._total_kw(part, Signal.IT_POWER, Signal.RACK_POWER),
            cooling_kw=self._total_kw(part, Signal.COOLING_POWER, Signal.CRAC_POWER),
            fire=self._interlocks[Signal.FIRE],
            leak=self._interlocks[Signal.LEAK],
            doubtful=doubtful,
            movable=movable,
        )

    def _total_kw(self, part: dict[Signal, Array], meter: Signal, otherwise: Signal) -> float:
        return float(part[meter if meter in self._wired else otherwise].sum())

    def _offset_k(self, part: dict[Signal, Array]) -> Array:
        if self._any_on_return:
            measured_k = np.where(self._site.on_return, part[Signal.RETURN] - part[Signal.SUPPLY], 0)
            moved = np.abs(measured_k - self._return_offset_k) > RETURN_OFFSET_DEADBAND_K
            self._return_offset_k = np.where(moved, measured_k.round(1), self._return_offset_k)
        return self._return_offset_k

    def _dew_point_c(self, part: dict[Signal, Array]) -> float:
        highest_c = math.nan
        for air, humidity in ((Signal.INLET, Signal.INLET_HUMIDITY), (Signal.RETURN, Signal.RETURN_HUMIDITY)):
            if humidity in self._wired:
                highest_c = np.fmax.reduce(dew_point_c(part[air], part[humidity]), initial=highest_c)
        return float(highest_c)

    def _read_interlocks(self, part: dict[Signal, Array]) -> bool:
        """An interlock stays on until it reads clear. Returns whether one is unread."""
        any_unread = False
        for signal in self._interlocks.keys() & self._wired:
            unread = bool(np.isnan(part[signal]).any())
            self._interlocks[signal] = bool((np.abs(part[signal]) > 0).any()) or (unread and self._interlocks[signal])
            any_unread |= unread
        return any_unread

    def _rests_on(self, late: Mask, inlet_c: Array) -> bool:
        slices = self.layout.slices
        late_inlets = late[slices[Signal.INLET]].reshape(inlet_c.shape) & ~np.isnan(inlet_c)
        return bool(late_inlets.any() or late[slices[Signal.FIRE]].any() or late[slices[Signal.LEAK]].any())


class InletWatch:
    """Compares each inlet with the drift of the whole hall since that inlet last changed."""

    def __init__(self, site: Site) -> None:
        self._has_inlet = site.has_inlet
        self.lost = np.zeros_like(site.has_inlet)
        self._drift_k = 0.0
        self._previous_c = np.full(site.has_inlet.shape, np.nan)
        self._last_c = self._previous_c.copy()
        self._drift_at_change_k = np.zeros(site.has_inlet.shape)
        self._changed_at = np.zeros(site.has_inlet.shape)

    def screen(self, now: float, inlet_c: Array, redline_c: Array) -> Array:
        """Blanks the stuck sensors in `inlet_c`, and returns each rack's hottest inlet."""
        # A hot reading always counts, but says nothing of where its sensor usually is: it may be a last gasp.
        calm_c = np.where(inlet_c < redline_c[:, None], inlet_c, np.nan)
        calm = ~np.isnan(calm_c)
        steps_k = calm_c - self._previous_c
        steps_k = steps_k[~np.isnan(steps_k)]
        self._drift_k += steps_k.sum() / max(steps_k.size, 1)
        self._previous_c = calm_c

        changed = calm & (inlet_c != self._last_c)
        np.copyto(self._last_c, inlet_c, where=changed)
        np.copyto(self._drift_at_change_k, self._drift_k, where=changed)
        np.copyto(self._changed_at, now, where=changed)
        drift_k = self._drift_k - self._drift_at_change_k
        if (stuck := np.abs(drift_k) >= STUCK_DRIFT_K).any():
            inlet_c[stuck & calm & (now - self._changed_at >= STUCK_AFTER_S)] = np.nan

        self.lost = self._has_inlet & np.isnan(inlet_c)
        rack_c: Array = np.fmax.reduce(inlet_c, axis=1)
        if not self.lost.any():
            return rack_c
        # The lost sensor may have been the rack's hottest, so its neighbours alone would read too cool.
        estimate_c = np.where(self.lost, self._last_c + drift_k + LOST_SENSOR_ALLOWANCE_K, inlet_c)
        return np.where(np.isnan(rack_c), np.nan, np.fmax.reduce(estimate_c, axis=1))

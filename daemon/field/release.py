"""Hands units back from the record alone, by the guard's own rules: after a crash, or when a site is rewired."""

import asyncio
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import structlog
from pydantic import ValidationError

from coolward.daemon.clock import Clock
from coolward.daemon.field.auditor import Auditor
from coolward.daemon.field.bus import Device, Drivers
from coolward.daemon.guard import ownership
from coolward.daemon.guard.ownership import QUICK_TRIES, Setpoint, Stance, Track
from coolward.daemon.state.record import Record, RecordedSetpoint, RecordedUnit, StoredAddress, write_record
from coolward.plugins import Array, CoolwardError, DeviceError, Kind, PointConfig, Signal

CONFIRM_WITHIN_S = 20.0  # two hand-backs, the daemon's and ExecStopPost's, fit in systemd's time to stop
_PATIENCE_S = 1.0  # before a device that fails at once is given up
ON_FIRE = "the fire interlock is on, so nothing was written"
_LEAST_POLLS = 5  # however long each has waited for its turn, on a line that dead units hold up
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.02, 0.25

# A record may name a driver that is gone, or keys that it no longer takes.
_FAULTS = (DeviceError, CoolwardError, ValidationError)


class Released(NamedTuple):
    units: list[RecordedUnit]  # as they are now
    faults: dict[str, str | None]  # for each that was held: None if it confirmed, or else what went wrong
    fire: bool


def pauses_s(settle_s: float, clock: Clock) -> Iterator[tuple[float, bool]]:
    """For each poll of a hand-back that someone waits for: the pause after it, and whether it has had a fair chance."""
    began, paused_s, pause_s = clock.now(), 0.0, _FIRST_PAUSE_S
    for polls in itertools.count():
        if (waited_s := max(clock.now() - began, paused_s)) >= _within_s(settle_s) and polls >= _LEAST_POLLS:
            return
        yield pause_s, waited_s >= _PATIENCE_S
        paused_s, pause_s = paused_s + pause_s, min(2 * pause_s, _LONGEST_PAUSE_S)


def _within_s(settle_s: float) -> float:
    return min(max(settle_s, 2 * _PATIENCE_S), CONFIRM_WITHIN_S)


def why_held(kind: Kind, track: Track, outage: str | None, read: bool) -> str:
    if fault := outage or track.fault:
        return fault
    return f"its {kind} setpoint shows {track.value:g}" if read else f"its {kind} setpoint gives no good reading"


def joined(faults: Sequence[str | None]) -> str | None:
    return "; ".join(dict.fromkeys(filter(None, faults))) or None


async def release_record(record: Record, state_dir: Path, drivers: Drivers, auditor: Auditor) -> Released:
    """Hands back all that a daemon has left, and brings its record up to date."""
    released = await release(record.units, Signal.FIRE in record.interlocks_on, drivers, auditor)
    interlocks_on = record.interlocks_on - {Signal.FIRE} | ({Signal.FIRE} if released.fire else set())
    try:
        write_record(state_dir, Record(interlocks_on=interlocks_on, units=released.units), auditor.clock)
    except OSError as error:
        structlog.get_logger().error("the record cannot be brought up to date", cause=error.strerror)
    return released


async def release(units: Sequence[RecordedUnit], fire_was_on: bool, drivers: Drivers, auditor: Auditor) -> Released:
    """An interlock that was last read on stays on until it is read clear."""
    held = [unit for unit in units if unit.held]
    devices = _Devices(held, drivers)
    try:
        fire_points = {repr(address): address for unit in held for address in unit.fire}.values()
        fires = [abs(value) for value, _ in await asyncio.gather(*map(devices.read, fire_points))]
        if any(fire > 0 or (math.isnan(fire) and fire_was_on) for fire in fires):
            return Released(list(units), dict.fromkeys((unit.name for unit in held), ON_FIRE), True)
        outcomes = await asyncio.gather(*(_release_unit(unit, devices, auditor) for unit in units))
    finally:
        await devices.close()
    faults: dict[str, str | None] = {}
    for before, (_, fault) in zip(units, outcomes, strict=True):
        if before.held:
            faults[before.name] = joined([faults.get(before.name), fault])
    return Released([unit for unit, _ in outcomes], faults, fire_was_on and not fires)


async def _release_unit(unit: RecordedUnit, devices: "_Devices", auditor: Auditor) -> tuple[RecordedUnit, str | None]:
    outcomes = await asyncio.gather(*(_hand_back(unit, setpoint, devices, auditor) for setpoint in unit.setpoints))
    return unit.with_tracks([track for track, _ in outcomes]), joined([fault for _, fault in outcomes])


async def _hand_back(
    unit: RecordedUnit, recorded: RecordedSetpoint, devices: "_Devices", auditor: Auditor
) -> tuple[Track, str | None]:
    track, kind, clock = ownership.steered(recorded.track, False), recorded.kind, auditor.clock
    if not track.held:
        return track, None
    try:
        device, point = devices.device(recorded.write), devices.point(recorded.write)
    except _FAULTS as error:
        return track, str(error)
    setpoint = Setpoint(kind, recorded.knob, recorded.step, unit.settle_s, ranked=device.ranks_writers)
    track, misses = ownership.taken_over(setpoint, track)._replace(failures=0), 0
    ends_at, outage = clock.now() + _within_s(unit.settle_s), None
    for pause_s, tried in pauses_s(unit.settle_s, clock):
        try:
            # Time runs out only for a unit that has failed to answer, and not for one that waits behind others.
            async with asyncio.timeout(ends_at - clock.now() if outage else None):
                live, outage = await devices.read(recorded.live)
        except TimeoutError:
            break
        read = kind.spec.is_plausible(live)
        if not read and setpoint.is_misread(live):
            return track, f"its {kind} setpoint reads {live:.4g}, as if its degrees or its scale had been changed"
        misses = 0 if read else misses + 1
        if read:
            track = ownership.steered(ownership.after_reading(setpoint, track, live, clock.now(), Stance.WATCH), False)
        track, move = ownership.hand_back(setpoint, track, read, clock.now()) if track.held else (track, None)
        if not track.held:
            return track, None
        if move is not None:
            track = ownership.after_sending(setpoint, track, move, clock.now())
            reason, send = str(ownership.reason_of(move)), partial(device.send, point, move)
            try:
                outcome = await auditor.write(unit.name, kind, track.value, move, reason, send)
            except DeviceError as error:
                track = ownership.after_outcome(setpoint, track, move, error)
            else:
                track = ownership.after_outcome(setpoint, track, move, outcome)
        if max(misses, track.failures) >= QUICK_TRIES and tried:
            break
        await clock.pause(pause_s)
    return track, why_held(kind, track, outage, read)


class _Devices:
    """The devices that a record names, each opened once and read once for all who are waiting."""

    def __init__(self, units: Sequence[RecordedUnit], drivers: Drivers) -> None:
        self._drivers = drivers
        self._polled: dict[str, list[StoredAddress]] = defaultdict(list)
        for unit in units:
            for address in (*unit.fire, *unit.never_zero, *(setpoint.live for setpoint in unit.setpoints)):
                if address not in self._polled[repr(address.device)]:
                    self._polled[repr(address.device)].append(address)
        self._never_zero = {repr(address.device) for unit in units for address in unit.never_zero}
        self._open: dict[str, Device] = {}
        self._reads: dict[str, asyncio.Task[Array]] = {}

    def point(self, address: StoredAddress) -> PointConfig:
        return self._drivers[address.device["driver"]].Point.model_validate(address.point)

    def device(self, address: StoredAddress) -> Device:
        if (key := repr(address.device)) not in self._open:
            config = self._drivers[address.device["driver"]].Device.model_validate(address.device)
            self._open[key] = Device(self._drivers, config, [self.point(polled) for polled in self._polled[key]])
        return self._open[key]

    async def read(self, address: StoredAddress) -> tuple[float, str | None]:
        """The value, or NaN and why the device cannot be read."""
        key = repr(address.device)
        try:
            if key not in self._reads or self._reads[key].done():
                self._reads[key] = asyncio.create_task(self.device(address).read(key in self._never_zero))
            return float((await asyncio.shield(self._reads[key]))[self._polled[key].index(address)]), None
        except _FAULTS as error:
            return math.nan, str(error)

    async def close(self) -> None:
        for read in self._reads.values():
            read.cancel()
        await asyncio.gather(*self._reads.values(), return_exceptions=True)
        await asyncio.gather(*(device.link.close() for device in self._open.values()), return_exceptions=True)

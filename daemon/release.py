"""Hands held units back: writes the guard's fallback to each setpoint, and confirms it."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Device, Drivers
from coolward.daemon.guard import moves
from coolward.daemon.guard.track import same
from coolward.daemon.ledger import HeldSetpoint, HeldUnit, StoredAddress
from coolward.daemon.wiring import PLAUSIBLE, SETPOINT_SIGNALS
from coolward.plugins import Array, CoolwardError, DeviceError, Kind, PointConfig

CONFIRM_WITHIN_S = 20.0  # two releases, the daemon's and ExecStopPost's, fit in systemd's time to stop
_CONFIRM_EVERY_S = 0.25
_PAUSES_S = (0, 0.5, 0.5)  # before each try
ON_FIRE = "the fire interlock is on, so nothing was written"

# A record may name a driver that is gone, or keys that it no longer takes.
_FAULTS = (DeviceError, CoolwardError, ValidationError)


async def release(units: Sequence[HeldUnit], drivers: Drivers, auditor: Auditor) -> list[str | None]:
    """For each unit, None if it confirmed, or else what went wrong."""
    devices = _Devices(units, drivers)
    try:
        return await asyncio.gather(*(_release_unit(unit, devices, auditor) for unit in units))
    finally:
        await devices.close()


async def _release_unit(unit: HeldUnit, devices: "_Devices", auditor: Auditor) -> str | None:
    for fire in unit.fire:
        with suppress(*_FAULTS):
            if abs(await devices.read(fire)) > 0:
                return ON_FIRE
    faults = await asyncio.gather(*(_persist(unit, setpoint, devices, auditor) for setpoint in unit.setpoints))
    return "; ".join(dict.fromkeys(filter(None, faults))) or None


async def _persist(unit: HeldUnit, setpoint: HeldSetpoint, devices: "_Devices", auditor: Auditor) -> str | None:
    """One lost reply must not leave a unit held."""
    for pause_s in _PAUSES_S:
        await asyncio.sleep(pause_s)
        try:
            return await _hand_back(unit, setpoint, devices, auditor)
        except _FAULTS as error:
            fault = str(error)
    return fault


async def _hand_back(unit: HeldUnit, setpoint: HeldSetpoint, devices: "_Devices", auditor: Auditor) -> str | None:
    kind, knob = setpoint.kind, setpoint.knob
    device, point = devices.device(setpoint.write), devices.point(setpoint.write)
    if await device.relinquish(point):
        await auditor.write(unit.name, kind, math.nan, math.nan, "release: relinquished", None)
        return None
    live = await devices.read(setpoint.live)
    low, high = PLAUSIBLE[SETPOINT_SIGNALS[kind]]
    live = live if low <= live <= high else math.nan
    if kind is Kind.TEMPERATURE and unit.dew_floor_c is not None:
        knob = knob.model_copy(update={"fallback": max(knob.fallback, knob.ceil(unit.dew_floor_c))})
    target = moves.fall_back(kind, knob, live)
    if same(knob, target, live) and not (setpoint.in_flight and knob.low <= target <= knob.high):
        return None
    await auditor.write(unit.name, kind, live, target, "release", lambda: device.write(point, target))
    deadline = time.monotonic() + min(unit.settle_s, CONFIRM_WITHIN_S)
    while not same(knob, live := await devices.read(setpoint.live), target):
        if time.monotonic() > deadline:
            return f"its {kind} setpoint shows {live:g}, not {target:g}"
        await asyncio.sleep(_CONFIRM_EVERY_S)
    return None


class _Devices:
    """The devices that a record names, each opened once and read once for all who are waiting."""

    def __init__(self, units: Sequence[HeldUnit], drivers: Drivers) -> None:
        self._drivers = drivers
        self._polled: dict[str, list[StoredAddress]] = defaultdict(list)
        for unit in units:
            for address in (*unit.fire, *(setpoint.live for setpoint in unit.setpoints)):
                if address not in self._polled[repr(address.device)]:
                    self._polled[repr(address.device)].append(address)
        self._open: dict[str, Device] = {}
        self._reads: dict[str, asyncio.Task[Array]] = {}

    def point(self, address: StoredAddress) -> PointConfig:
        return self._drivers[address.device["driver"]].Point.model_validate(address.point)

    def device(self, address: StoredAddress) -> Device:
        if (key := repr(address.device)) not in self._open:
            config = self._drivers[address.device["driver"]].Device.model_validate(address.device)
            self._open[key] = Device(self._drivers, config, [self.point(polled) for polled in self._polled[key]])
        return self._open[key]

    async def read(self, address: StoredAddress) -> float:
        key = repr(address.device)
        if key not in self._reads or self._reads[key].done():
            self._reads[key] = asyncio.create_task(self.device(address).read())
        return float((await self._reads[key])[self._polled[key].index(address)])

    async def close(self) -> None:
        await asyncio.gather(*(device.link.close() for device in self._open.values()), return_exceptions=True)

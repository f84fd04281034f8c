"""Hands held units back: writes the guard's fallback to each setpoint, and confirms it."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Sequence

from coolward.daemon.audience import Audience
from coolward.daemon.bus import Device, Drivers
from coolward.daemon.clock import Clock
from coolward.daemon.guard import moves
from coolward.daemon.guard.track import same
from coolward.daemon.ledger import HeldSetpoint, HeldUnit, StoredAddress
from coolward.daemon.wiring import PLAUSIBLE, SETPOINT_SIGNALS
from coolward.daemon.writer import audited
from coolward.plugins import Array, CoolwardError, DeviceError, Kind, PointConfig

CONFIRM_WITHIN_S = 20.0  # two releases, the daemon's and ExecStopPost's, fit in systemd's time to stop
_CONFIRM_EVERY_S = 0.25
_REASON = "release"


async def release(units: Sequence[HeldUnit], drivers: Drivers, audience: Audience, clock: Clock) -> list[str | None]:
    """For each unit, None if it confirmed, or else what went wrong."""
    devices = _Devices(units, drivers)

    async def attempt(unit: HeldUnit) -> str | None:
        for fire in unit.fire:
            if abs(await devices.read_or_nan(fire)) > 0:
                return "the fire interlock is on, so nothing was written"
        faults = []
        for outcome in await asyncio.gather(
            *(hand_back(unit, point) for point in unit.setpoints), return_exceptions=True
        ):
            if isinstance(outcome, DeviceError | CoolwardError | ValueError):
                faults.append(str(outcome))
            elif outcome:
                raise outcome
        return "; ".join(dict.fromkeys(faults)) or None

    async def hand_back(unit: HeldUnit, setpoint: HeldSetpoint) -> None:
        kind, knob = setpoint.kind, setpoint.knob
        device, point = devices.device(setpoint.write), devices.point(setpoint.write)
        if await device.relinquish(point):
            await audited(audience, clock, unit.name, kind, math.nan, math.nan, "release: relinquished", None)
            return
        live = await devices.read(setpoint.live)
        low, high = PLAUSIBLE[SETPOINT_SIGNALS[kind]]
        live = live if low <= live <= high else math.nan
        if kind is Kind.TEMPERATURE and unit.dew_floor_c is not None:
            knob = knob.model_copy(update={"fallback": max(knob.fallback, knob.ceil(unit.dew_floor_c))})
        target = moves.fall_back(kind, knob, live)
        if same(knob, target, live) and not (setpoint.in_flight and same(knob, live, knob.fallback)):
            return
        await audited(audience, clock, unit.name, kind, live, target, _REASON, lambda: device.write(point, target))
        deadline = time.monotonic() + min(unit.settle_s, CONFIRM_WITHIN_S)
        while not same(knob, live := await devices.read(setpoint.live), target):
            if time.monotonic() > deadline:
                raise DeviceError(f"its {kind} setpoint shows {live:g}, not {target:g}")
            await asyncio.sleep(_CONFIRM_EVERY_S)

    try:
        return await asyncio.gather(*map(attempt, units))
    finally:
        await devices.close()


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

    async def read_or_nan(self, address: StoredAddress) -> float:
        try:
            return await self.read(address)
        except (DeviceError, CoolwardError, ValueError):
            return math.nan

    async def close(self) -> None:
        await asyncio.gather(*(device.link.close() for device in self._open.values()), return_exceptions=True)

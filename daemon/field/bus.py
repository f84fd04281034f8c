"""Polls the devices in the background, so that a slow or dead one delays nobody else."""

import asyncio
import itertools
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from coolward.daemon.clock import Clock
from coolward.daemon.config.wiring import Wiring
from coolward.daemon.field.layout import Layout
from coolward.plugins import (
    Array,
    DeviceConfig,
    DeviceError,
    Driver,
    Link,
    Mask,
    PointConfig,
    Reading,
    Registry,
    Relinquishing,
)
from coolward.plugins.driver import Sharing

T = TypeVar("T")

# A driver keeps to its own timeout for each reply. This catches one that does not.
_STUCK_TIMEOUTS = 10
_STUCK_AT_LEAST_S = 20.0


class Drivers:
    """One instance of each driver, so that its links can share connections."""

    def __init__(self, registry: Registry, only: Driver | None = None) -> None:
        self._registry = registry
        self._only = only
        self._made: dict[str, Driver] = {}

    def anew(self) -> "Drivers":
        """For other devices, which must not share the connections of these."""
        return Drivers(self._registry, self._only)

    def __getitem__(self, name: str) -> Driver:
        if name not in self._made:
            self._made[name] = self._only or self._registry.load("drivers", name)()
        return self._made[name]


class Device:
    """A link that speaks °C, kW and percent, and fails only with `DeviceError`."""

    def __init__(self, drivers: Drivers, config: DeviceConfig, points: Sequence[PointConfig]) -> None:
        self.link: Link = drivers[config.driver].link(config, points)
        self.ranks_writers = isinstance(self.link, Relinquishing)
        self._sharing = self.link if isinstance(self.link, Sharing) else None
        self._deadline_s = max(_STUCK_TIMEOUTS * config.timeout_s, _STUCK_AT_LEAST_S)
        self._gain = np.array([point.gain for point in points])
        self._zero = np.array([point.zero for point in points])
        self._sentinels = _listed([point.invalid for point in points])
        self._on_values = _listed([point.on_when for point in points])

    async def read(self, never_zero: bool = False) -> Array:
        """`never_zero` says that one of its points cannot truly be 0."""
        raw = (await self.read_raw()).raw
        # A gateway that has lost its own bus, or is starting, gives zeros. They must not set or clear an interlock.
        if never_zero and len(raw) > 1 and not raw.any():
            raise DeviceError("it answers with nothing but zeros")
        return self.scaled(raw)

    async def send(self, point: PointConfig, value: float) -> float:
        """Writes a value or, for NaN, withdraws ours: see `ownership.after_outcome`."""
        return await (self.relinquish(point) if math.isnan(value) else self.write(point, value))

    async def read_raw(self) -> Reading:
        reading = await self._call(self.link.read())
        if np.shape(reading.raw) != self._gain.shape:
            raise DeviceError(f"its driver gave {np.size(reading.raw)} values for {self._gain.size} points")
        return reading

    def scaled(self, raw: Array) -> Array:
        # Rounded, so that 270 tenths and 80.6 °F are both at a redline of 27.
        values: Array = (raw * self._gain + self._zero).round(5)
        if self._on_values:
            statuses = self._on_values[0]
            values[statuses] = np.where(np.isnan(raw[statuses]), np.nan, 0)
            values[_matching(raw, *self._on_values)] = 1
        if self._sentinels:
            values[_matching(raw, *self._sentinels)] = np.nan
        return values

    async def write(self, point: PointConfig, value: float) -> float:
        """Returns the value read back."""
        raw = (value - point.zero) / point.gain
        return await self.write_raw(point, round(raw, 0 if point.whole else 6)) * point.gain + point.zero

    async def write_raw(self, point: PointConfig, raw: float) -> float:
        return await self._call(self.link.write(point, raw))

    async def relinquish(self, point: PointConfig) -> bool:
        """Withdraws our value, on a device that ranks its writers."""
        return isinstance(self.link, Relinquishing) and await self._call(self.link.relinquish(point))

    async def _call(self, request: Awaitable[T]) -> T:
        deadline_s = self._deadline_s * (max(self._sharing.sharers, 1) if self._sharing else 1)
        try:
            async with asyncio.timeout(deadline_s):
                return await request
        except DeviceError:
            raise
        except Exception as error:
            why = (
                f"gave no answer within {deadline_s:g} s"
                if isinstance(error, TimeoutError)
                else f"failed: {str(error) or 'it gave no cause'} ({type(error).__name__})"
            )
            raise DeviceError(f"its driver {why}") from error


def _listed(raws_by_point: list[tuple[float, ...]]) -> tuple[NDArray[np.intp], Array] | None:
    places = [index for index, raws in enumerate(raws_by_point) for _ in raws]
    return (np.array(places), np.concatenate(raws_by_point)) if places else None


def _matching(raw: Array, places: NDArray[np.intp], listed: Array) -> NDArray[np.intp]:
    """As float32, in which a device holds a value such as -999.9."""
    return np.compress(raw[places].astype(np.float32) == listed.astype(np.float32), places)


class Bus:
    def __init__(self, wiring: Wiring, layout: Layout, drivers: Drivers, clock: Clock) -> None:
        inputs = defaultdict(list)
        for point in wiring.inputs:
            inputs[point.address.device].append(point)
        self.devices = {
            name: Device(drivers, config, [point.address.point for point in inputs[name]])
            for name, config in wiring.devices.items()
        }
        self.on_reading: Callable[[], None] = lambda: None
        self.outages: dict[str, str] = {}  # why, by device
        self._places = {name: np.array(layout.places(points)) for name, points in inputs.items() if points}
        self.read_at = dict.fromkeys(self._places, -math.inf)
        self.polled_at = dict.fromkeys(self._places, 0)  # the `tick` at which its last finished read began
        self.tick = itertools.count(1).__next__  # puts reads and writes in order, even where the clock stands still
        self._never_zero = {
            name
            for name, places in self._places.items()
            if (self.devices[name].scaled(np.zeros(len(places))) < layout.low[places]).any()
        }
        self._values = np.full(layout.size, np.nan)
        self._reads: dict[str, asyncio.Task[None]] = {}
        self._due_at: dict[str, float] = {}  # when the read that is under way will have taken twice its usual time
        self._took_s = dict.fromkeys(self._places, 0.0)
        self._clock = clock

    def poll(self, only: set[str] | None = None) -> Mapping[str, asyncio.Task[None]]:
        """Starts a read of each device that has none under way, and returns all that are."""
        for name in (self._places.keys() if only is None else only) - self._reads.keys():
            self._reads[name] = asyncio.create_task(self._read(name))
            self._due_at[name] = self._clock.now() + 2 * self._took_s[name]
        return self._reads

    @property
    def waiting(self) -> bool:
        """Whether a device that was well has yet to answer."""
        return bool(self._reads.keys() - self.outages.keys())

    async def _read(self, name: str) -> None:
        began, began_at, device, places = self.tick(), self._clock.now(), self.devices[name], self._places[name]
        try:
            self._values[places] = await device.read(name in self._never_zero)
            self.read_at[name] = self._clock.now()
            self._took_s[name] = self._clock.now() - began_at
            self.outages.pop(name, None)
        except DeviceError as error:
            self.outages[name] = str(error)
        finally:
            del self._reads[name]
        self.polled_at[name] = began
        self.on_reading()

    def latest(self, stale_after_s: float, late_after_s: float) -> tuple[Array, Mask | None]:
        """The values that are not stale, and which of them come from a device that has missed a poll."""
        now = self._clock.now()
        for name in self.outages.keys() | self._reads.keys():
            if self.read_at[name] < now - stale_after_s:
                self._values[self._places[name]] = np.nan
        missing = self.outages.keys() | {name for name in self._reads if now > self._due_at[name] + late_after_s}
        if not missing:
            return self._values, None
        late = np.zeros(self._values.size, bool)
        for name in missing:
            late[self._places[name]] = True
        return self._values, late

    async def close(self) -> None:
        reads = list(self._reads.values())
        for read in reads:
            read.cancel()
        await asyncio.gather(*reads, return_exceptions=True)
        await asyncio.gather(*(device.link.close() for device in self.devices.values()), return_exceptions=True)

"""Carries the guard's writes to the devices, in the background and in order."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import suppress

from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Device
from coolward.daemon.guard.decide import Ruling, Verdict
from coolward.daemon.installation import Installation
from coolward.daemon.wiring import Heartbeat
from coolward.plugins import DeviceError, Relinquishing


class DroppedError(DeviceError):
    """The write was never sent."""


class Writer:
    def __init__(
        self,
        installation: Installation,
        devices: Mapping[str, Device],
        auditor: Auditor,
        on_outcome: Callable[[Ruling, float | DeviceError], None],
    ) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self.commanded: frozenset[int] = frozenset()  # units that keep our values until they are withdrawn
        self._site, self._wiring = installation.site, installation.wiring
        self._devices, self._auditor, self._clock, self._on_outcome = devices, auditor, auditor.clock, on_outcome
        self._queued: dict[int, Ruling] = {}
        self._turns: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._beat_due: dict[int, float] = defaultdict(float)
        self._beats: dict[int, int] = defaultdict(int)
        self.ranked = {
            unit
            for (unit, _), address in self._wiring.outputs.items()
            if isinstance(devices[address.device].link, Relinquishing)
        }

    def send(self, verdict: Verdict) -> None:
        for ruling in verdict.writes:
            self._queued[ruling.knob] = ruling
            self.commanded |= self.ranked & {self._site.knobs[ruling.knob][0]}
            self._start(self._write(ruling))
        for unit in verdict.heartbeats & self._wiring.heartbeats.keys():
            if self._clock.now() >= self._beat_due[unit]:
                self._beat_due[unit] = math.inf
                self._start(self._beat(unit, self._wiring.heartbeats[unit]))

    def withdraw(self, units: frozenset[int]) -> None:
        """Gets out of an override's way. A value that we left would come back into force when it ends."""
        self.drop_queued(units)
        for unit in units & self.commanded:
            for index in self._site.knobs_of[unit]:
                self._start(self._relinquish(index))

    def drop_queued(self, units: Iterable[int]) -> None:
        for unit in units:
            for index in self._site.knobs_of[unit]:
                self._queued.pop(index, None)

    async def drain(self) -> None:
        self._queued.clear()
        await asyncio.gather(*self.tasks)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _write(self, ruling: Ruling) -> None:
        unit, kind, _ = self._site.knobs[ruling.knob]
        device, point = self._wiring.outputs[unit, kind]

        async def send() -> float:
            async with self._turns[ruling.knob]:
                if self._queued.get(ruling.knob) is not ruling:
                    raise DroppedError("not sent: the guard has since decided otherwise")
                return await self._devices[device].write(point, ruling.new)

        try:
            name = self._site.cracs[unit].name
            self._on_outcome(
                ruling, await self._auditor.write(name, kind, ruling.old, ruling.new, str(ruling.reason), send)
            )
        except DeviceError as error:
            self._on_outcome(ruling, error)

    async def _relinquish(self, knob: int) -> None:
        device, point = self._wiring.outputs[self._site.knobs[knob][:2]]
        # The unit stays on record, so release tries again.
        async with self._turns[knob]:
            with suppress(DeviceError):
                await self._devices[device].relinquish(point)

    async def _beat(self, unit: int, heartbeat: Heartbeat) -> None:
        started, wait_s = self._clock.now(), heartbeat.every_s
        raw = heartbeat.values[self._beats[unit] % len(heartbeat.values)]
        try:
            await self._devices[heartbeat.address.device].write_raw(heartbeat.address.point, raw)
            self._beats[unit] += 1
        except DeviceError:
            wait_s = min(wait_s, self._site.poll_interval_s)
        self._beat_due[unit] = started + wait_s

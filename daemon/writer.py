"""Carries the guard's writes to the devices, in the background and in order."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress

from coolward.daemon.auditor import Auditor
from coolward.daemon.bus import Device
from coolward.daemon.guard.decide import Ruling, Verdict
from coolward.daemon.installation import Installation
from coolward.daemon.wiring import Heartbeat
from coolward.plugins import DeviceError, Relinquishing


class _DroppedError(DeviceError):
    pass


class Writer:
    def __init__(
        self,
        installation: Installation,
        devices: Mapping[str, Device],
        auditor: Auditor,
        on_failure: Callable[[int, DeviceError], None],
    ) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self.refusals: dict[int, str] = {}  # why the last write failed, by knob
        self.commanded: frozenset[int] = frozenset()  # units that keep our values until they are withdrawn
        self._site, self._wiring = installation.site, installation.wiring
        self._devices, self._auditor, self._clock, self._on_failure = devices, auditor, auditor.clock, on_failure
        self._queued: dict[int, Ruling] = {}
        self._turns: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._beat_due: dict[int, float] = defaultdict(float)
        self._beats: dict[int, int] = defaultdict(int)
        self._ranked = {
            unit
            for (unit, _), address in self._wiring.outputs.items()
            if isinstance(devices[address.device].link, Relinquishing)
        }

    def send(self, verdict: Verdict) -> None:
        for ruling in verdict.writes:
            self._queued[ruling.knob] = ruling
            self.commanded |= self._ranked & {self._site.knobs[ruling.knob][0]}
            self._start(self._write(ruling))
        for unit in verdict.heartbeats & self._wiring.heartbeats.keys():
            if self._clock.now() >= self._beat_due[unit]:
                self._beat_due[unit] = math.inf
                self._start(self._beat(unit, self._wiring.heartbeats[unit]))

    def withdraw(self, unit: int) -> None:
        """Our value would otherwise come back into force when an override ends."""
        if unit in self.commanded:
            for index in self._site.knobs_of[unit]:
                self._start(self._relinquish(index))

    def drop_queued(self) -> None:
        self._queued.clear()

    async def drain(self) -> None:
        self.drop_queued()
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
                    raise _DroppedError("not sent: the guard has since decided otherwise")
                return await self._devices[device].write(point, ruling.new)

        try:
            await self._auditor.write(self._site.cracs[unit].name, kind, ruling.old, ruling.new, ruling.reason, send)
        except _DroppedError:
            pass
        except DeviceError as error:
            self.refusals[ruling.knob] = str(error)
            self._on_failure(ruling.knob, error)
        else:
            self.refusals.pop(ruling.knob, None)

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

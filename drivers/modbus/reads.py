"""Block reads that learn their way round the holes in a device's map."""

from collections.abc import Sequence

import numpy as np

from coolward.drivers.common.scales import rescaled
from coolward.drivers.modbus.config import ModbusPoint
from coolward.drivers.modbus.registers import Block, Image
from coolward.drivers.modbus.unit import FAILURE, NO_FUNCTION, RefusedError, Unit
from coolward.plugins import DeviceError, Reading


class Reader:
    _image: Image
    _blocks: list[Block]  # in the order of reading, and split where the device has refused one
    _failing: set[Block]  # those that went unanswered when they were last asked for

    def __init__(self, unit: Unit, points: Sequence[ModbusPoint]) -> None:
        self._unit, self._device, self._points = unit, unit.device, points
        self._plan(unit.device.widest_gap)
        self._gaps_proven = not any(block.crosses_gap for block in self._blocks)

    async def read(self, turn: float) -> Reading:
        if self._failing and not self._gaps_proven:
            await self._try_gaps(turn)
        faults = await self._read_blocks(turn)
        raw = self._image.decode()
        if faults or not np.isfinite(raw).all():
            if len(faults) == len(raw):  # a device that is starting up refuses all, which says nothing of its holes
                self._blocks, self._failing = list(self._image.blocks), set()
            faults = dict.fromkeys(np.flatnonzero(~np.isfinite(raw)).tolist(), "not a finite number") | faults
            raw[list(faults)] = np.nan
        return Reading(raw, faults)

    def _plan(self, max_gap: int) -> None:
        self._image = Image(self._device.unit_id, self._points, self._device.max_block, max_gap)
        self._blocks = list(self._image.blocks)
        self._failing = set()

    async def _try_gaps(self, turn: float) -> None:
        """Some devices fall silent at an address that they lack. They answer for one point, and not across a gap."""
        if wide := next((block for block in self._blocks if block.crosses_gap and block in self._failing), None):
            [lone] = Image(self._device.unit_id, [self._points[wide.spans[0].point]]).blocks
            await self._unit.ask(lone.request, turn, last_try=True)
            try:
                await self._unit.ask(wide.request, turn, last_try=True)
            except DeviceError:
                self._plan(max_gap=0)
            self._gaps_proven = True

    async def _read_blocks(self, turn: float) -> dict[int, str]:
        faults: dict[int, str] = {}
        blocks, done = self._blocks, 0
        while done < len(blocks):
            block = blocks[done]
            try:
                self._image.store(block, await self._unit.fetch(block.request, turn))
                self._failing.discard(block)
            except DeviceError as error:
                if not isinstance(error, RefusedError) or error.code > FAILURE:
                    return faults | self._give_up(done, error)
                if error.code != NO_FUNCTION and (halves := block.halves()):
                    blocks[done : done + 1] = halves
                    continue
                faults |= {span.point: str(error) for span in block.spans}
            done += 1
        return faults

    def _give_up(self, done: int, error: DeviceError) -> dict[int, str]:
        """A block that goes unanswered fails the poll. It is then read last, so that next time it fails alone."""
        block = self._blocks.pop(done)
        self._blocks.append(block)
        if not done or block not in self._failing:
            self._failing.add(block)
            raise error
        return {span.point: str(error) for unread in self._blocks[done:] for span in unread.spans}


class ScalingReader:
    """For points with `scale_at`. A meter may change its range at any time, so scales are read before and after."""

    def __init__(self, unit: Unit, points: Sequence[ModbusPoint]) -> None:
        self._scaled = {index: point for index, point in enumerate(points) if point.scale_at is not None}
        self._values = Reader(unit, points)
        self._scales = Reader(unit, [point.scale_point for point in self._scaled.values()])

    async def read(self, turn: float) -> Reading:
        before = await self._read_scales(turn)
        values = await self._values.read(turn)
        after = await self._read_scales(turn)
        raw, faults = values.raw, dict(values.faults)
        for (index, point), first, scale in zip(self._scaled.items(), before, after, strict=True):
            if isinstance(scale, str):
                found: float | str = f"its scale cannot be read: {scale}"
            elif scale != first:
                found = "its scale changed while it was read"
            else:
                found = rescaled(point, float(raw[index]), scale, point.scale_is)
            if isinstance(found, str):
                faults.setdefault(index, found)
            raw[index] = np.nan if isinstance(found, str) else found
        return Reading(raw, faults)

    async def _read_scales(self, turn: float) -> list[float | str]:
        raw, faults = await self._scales.read(turn)
        return [faults.get(index, scale) for index, scale in enumerate(raw.tolist())]

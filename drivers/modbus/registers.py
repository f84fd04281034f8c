"""From points to block reads, and between registers and numbers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from coolward.drivers.modbus.config import BIT_TABLES, ModbusPoint, Table
from coolward.drivers.modbus.wire import Request, read_request
from coolward.plugins import Array


class Span(NamedTuple):
    table: Table
    start: int
    end: int
    point: int  # its index


class Block:
    """One read, which never cuts a value in two. Its registers go to `offset` in the image, counted in bytes."""

    def __init__(self, unit_id: int, spans: Sequence[Span], offset: int) -> None:
        self.spans, self.offset = spans, offset
        self.table, self.start = spans[0].table, spans[0].start
        self.count = max(span.end for span in spans) - self.start
        self.request: Request = read_request(unit_id, self.table, self.start, self.count)

    @property
    def crosses_gap(self) -> bool:
        return len({at for span in self.spans for at in range(span.start, span.end)}) < self.count

    def halves(self) -> list["Block"]:
        """Cut where a hole in the device's map is likeliest: the widest gap, then the middle. Empty for one value."""
        spans = self.spans
        reach = list(accumulate((span.end for span in spans), max))
        cuts = [i for i, (a, b) in enumerate(pairwise(spans), 1) if (a.start, a.end) != (b.start, b.end)]
        if not cuts:
            return []
        cut = max(cuts, key=lambda i: (spans[i].start - reach[i - 1], -abs(2 * i - len(spans))))
        parts = spans[:cut], spans[cut:]
        return [Block(self.request.unit_id, part, self.offset + 2 * (part[0].start - self.start)) for part in parts]


class Image:
    """A copy of the registers that hold some points, decoded by numpy a type at a time. A coil takes a register."""

    def __init__(self, unit_id: int, points: Sequence[ModbusPoint], max_block: int = 125, max_gap: int = 0) -> None:
        self.blocks: list[Block] = []
        self._size = len(points)
        places: dict[str, dict[int, list[int]]] = defaultdict(dict)
        offset = 0
        for run in _runs(points, max_block, max_gap):
            block = Block(unit_id, run, offset)
            self.blocks.append(block)
            offset += 2 * block.count
            for span in run:
                point, first = points[span.point], block.offset + 2 * (span.start - block.start)
                places[point.type][span.point] = [first + byte for byte in _wire_order(point)]
        self._bytes = bytearray(offset)
        self._array = np.frombuffer(self._bytes, np.uint8)
        self._types = [
            (np.dtype(name).newbyteorder(">"), np.array(list(found)), np.array(list(found.values())).ravel())
            for name, found in places.items()
        ]
        self._fields = [(index, field) for index, point in enumerate(points) if (field := point.field)]

    def store(self, block: Block, data: bytes) -> None:
        if block.table in BIT_TABLES:
            bits = np.unpackbits(np.frombuffer(data, np.uint8), count=block.count, bitorder="little")
            data = bits.astype(">u2").tobytes()
        self._bytes[block.offset : block.offset + len(data)] = data

    def decode(self) -> Array:
        raw = np.empty(self._size)
        with np.errstate(invalid="ignore"):  # widening a signalling NaN
            for dtype, points, places in self._types:
                raw[points] = self._array[places].view(dtype)
        for index, field in self._fields:
            raw[index] = field.value_in(int(raw[index]))
        return raw


def encode(point: ModbusPoint, value: float) -> list[int]:
    big_endian = np.array([value], np.dtype(point.type).newbyteorder(">")).view(np.uint8)
    return [int(register) for register in big_endian[_wire_order(point)].view(">u2")]


def _wire_order(point: ModbusPoint) -> list[int]:
    """Where each byte lies on the wire, from the most significant. The permutation is its own inverse."""
    words = range(point.words)[:: 1 if point.word_order == "big" else -1]
    pair = (0, 1) if point.byte_order == "big" or point.table in BIT_TABLES else (1, 0)
    return [2 * word + byte for word in words for byte in pair]


def _runs(points: Sequence[ModbusPoint], max_block: int, max_gap: int) -> list[list[Span]]:
    runs: list[list[Span]] = []
    reach = 0
    for span in sorted(Span(p.table, p.address, p.address + p.words, index) for index, p in enumerate(points)):
        first = runs[-1][0] if runs else span
        fits = first.table == span.table and span.end - first.start <= max_block and span.start - reach <= max_gap
        if runs and fits:
            runs[-1].append(span)
            reach = max(reach, span.end)
        else:
            runs.append([span])
            reach = span.end
    return runs
